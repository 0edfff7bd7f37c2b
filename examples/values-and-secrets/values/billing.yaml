baseDomain: example.com
workersPerNode: 2
image: {tag: "1.10"}
alert: "{{ $labels.instance }} is down"
