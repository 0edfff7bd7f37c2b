additionalPrometheusRulesMap:
  platform:
    groups:
      - name: targets
        rules:
          - alert: TargetDown
            expr: up == 0
            for: 10m
            annotations:
              summary: "{{ $labels.instance }} is down"
