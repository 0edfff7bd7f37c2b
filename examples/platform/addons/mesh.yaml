addons:
  istio-base:
    chart: &istio {repo: https://istio-release.storage.googleapis.com/charts, name: base, version: 1.27.1}
    namespace: istio-system
    ignoreDifferences: &webhooks   # istiod turns its webhooks on once it runs
      - group: admissionregistration.k8s.io
        kind: ValidatingWebhookConfiguration
        jqPathExpressions: [".webhooks[].failurePolicy"]

  istiod:
    chart: {<<: *istio, name: istiod}
    namespace: istio-system
    dependsOn: [istio-base]
    ignoreDifferences: *webhooks

  istio-ingress:
    chart: {<<: *istio, name: gateway}
    dependsOn: [istiod]
