baseDomain: example.com
workersPerNode: 1
image: {tag: "1.10"}
alert: "{{ $labels.instance }} is down"
