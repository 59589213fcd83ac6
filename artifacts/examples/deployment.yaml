# An ordinary Deployment. On the hub it is a template: its pods run in the members.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: default
spec:
  replicas: 6
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
      annotations:
        sandbox.tideway.io/startup: 3s # how long a simulated pod takes to turn Ready
    spec:
      containers:
      - name: web
        image: nginx:1.29
        resources:
          requests: {cpu: 100m, memory: 64Mi}
