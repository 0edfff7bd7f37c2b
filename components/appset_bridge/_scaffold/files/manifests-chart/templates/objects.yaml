{{- /* Each object is printed as JSON, which keeps its types and leaves its text alone. */}}
{{- range .Values.objects }}
---
{{ toJson . }}
{{- end }}
