apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  role: ${{ cluster.info.nodeRole }}
  amiSelectorTerms: [{alias: al2023@latest}]
  subnetSelectorTerms: ${{ cluster.info.subnets }}
  securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: "${{ cluster.name }}"}}]
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  limits: {cpu: 400}
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [spot, on-demand]}
