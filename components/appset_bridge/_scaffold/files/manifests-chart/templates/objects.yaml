{{- /*
JSON keeps each value's type. It leaves a few characters bare that YAML forbids, so they are escaped.
*/}}
{{- range .Values.objects }}
{{- $json := toJson . }}
{{- range concat (untilStep 127 160 1) (list 65279 65534 65535) }}
{{- $json = replace (printf "%c" .) (printf "\\u%04x" .) $json }}
{{- end }}
---
{{ $json }}
{{- end }}
