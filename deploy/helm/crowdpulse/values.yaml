# docs/deployment.md explains these, and docs/sizing.md has the measurements behind the resources.

image:
  # No image is published: build them from deploy/Dockerfile, and push them where the cluster can pull.
  repository: crowdpulse
  gpuRepository: crowdpulse-gpu
  trainingRepository: crowdpulse-training
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: [] # such as [{name: registry}]

# Each gets a scoring service.
methods: [grid, hosf, paths, must, place]

# For every service, unless `services` says otherwise.
defaults:
  replicas: 2 # without autoscaling
  autoscaling:
    enabled: true
    minReplicas: 2
    maxReplicas: 16
    cpuPercent: 80 # of the request
  maxStreams: 64
  drainSeconds: 10
  # No CPU limit: throttling would delay every camera on the replica.
  resources:
    requests: {memory: 256Mi}
    limits: {memory: 1Gi}
  env: {} # such as {CROWDPULSE_LOG_LEVEL: debug}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  runtimeClassName: ""

# Each CPU request is the cost of 10 live cameras, rounded up.
services:
  gateway:
    maxStreams: 32 # its one core is full before this
    resources: {requests: {cpu: 400m}}
  motion:
    resources: {requests: {cpu: 330m}}
  features:
    resources: {requests: {cpu: 130m}}
  grid:
    resources: {requests: {cpu: 90m}}
  hosf:
    resources: {requests: {cpu: 90m}}
  paths:
    resources: {requests: {cpu: 80m}}
  must:
    resources: {requests: {cpu: 140m}}
  place:
    resources: {requests: {cpu: 110m}}

# Runs MuST on CUDA. Takes any key of `defaults`, over `services.must`.
gpu:
  enabled: false
  replicas: 1
  autoscaling: {enabled: false} # CPU use says little about a GPU's load
  resources:
    requests: {memory: 2Gi}
    limits: {memory: 4Gi, nvidia.com/gpu: 1}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

token:
  existingSecret: "" # with the key `token`; generated if empty
tls:
  existingSecret: "" # with tls.crt, tls.key and ca.crt; generated if empty

store:
  s3:
    url: "" # s3://BUCKET/PREFIX, in place of the volume
    endpoint: ""
    region: ""
    existingSecret: "" # with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY
  volume:
    existingClaim: ""
    storageClass: ""
    accessMode: ReadWriteMany # ReadWriteOnce will do on a cluster of one node
    size: 10Gi

serviceAccount:
  annotations: {} # such as a cloud role for the bucket

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

# Lists of NetworkPolicy peers. Only gateways may call the other services.
networkPolicy:
  enabled: true
  clients: [{podSelector: {}}] # may call the gateway, besides the site and the ingress
  viewers: [{podSelector: {}}] # may open the live page
  monitors: # may read metrics, which name cameras
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}

# gRPC to the gateway, from outside the cluster. The controller must call it with HTTP/2 over TLS.
ingress:
  enabled: false
  host: ""
  tlsSecret: "" # the host's certificate
  className: ""
  controllerNamespace: "" # let in by the network policy
  annotations: {}
  serviceAnnotations: {}
  maxStreamSeconds: 600 # clients cannot see new replicas through a proxy, so streams are handed over

monitoring:
  serviceMonitor: false # this and `rules` need the Prometheus Operator
  rules: false
  labels: {} # by which your Prometheus selects those two
  dashboard: false # a ConfigMap for Grafana's sidecar

# `crowdpulse site`: reads the cameras, sends alerts and serves the live page.
site:
  enabled: false
  config: {} # the site file of docs/site.md; the chart sets listen, login, data, workers, server and tls_ca
  envSecret: "" # its keys can be used as ${NAME} in the config
  login:
    user: operator
    existingSecret: "" # with the key `password`; generated if empty
  workers: 2
  resources:
    requests: {cpu: "1", memory: 768Mi}
    limits: {memory: 4Gi}
  volume:
    storageClass: ""
    size: 20Gi # above the site's clips.max_gigabytes

training:
  job: false # run once, and again whenever its settings change
  schedule: "" # a CronJob, such as "0 3 * * 0"
  method: must
  args: [] # such as [--promote]; without it the model is only a candidate
  dataClaim: "" # a volume of footage; the simulator if empty
  dataPath: "" # within it
  deadlineSeconds: 21600
  env: {}
  resources:
    requests: {cpu: "1", memory: 4Gi}
    limits: {memory: 8Gi}
