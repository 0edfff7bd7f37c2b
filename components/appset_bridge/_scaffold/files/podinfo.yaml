# Plain Helm values, read as Helm reads them. A file named *.j2 is a Jinja2 template.
ui:
  color: "#34577c"
resources:
  requests: {cpu: 10m, memory: 32Mi}
