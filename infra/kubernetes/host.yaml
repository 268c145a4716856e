# One host for each node, on the node's own network, so that datagrams reach a match with no proxy in between.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: host
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: roomkeep, app.kubernetes.io/component: host }
  # A new host is ready before an old one hands it its matches. That takes a node with no host on it.
  strategy:
    rollingUpdate: { maxSurge: 25%, maxUnavailable: 0 }
  minReadySeconds: 5
  template:
    metadata:
      labels: { app.kubernetes.io/name: roomkeep, app.kubernetes.io/component: host }
    spec:
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      # Longer than ROOMKEEP_DRAIN_TIMEOUT.
      terminationGracePeriodSeconds: 45
      serviceAccountName: node-reader
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        # A pod is told only its node's private address. This container alone has a token, to ask for the public one.
        - name: public-address
          image: roomkeep
          command: [node, /script/public-address.mjs, /account, /tmp/public-address]
          env:
            - { name: NODE_NAME, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
            - { name: NODE_EXTRA_CA_CERTS, value: /account/ca.crt }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: script, mountPath: /script }
            - { name: account, mountPath: /account }
            - { name: tmp, mountPath: /tmp }
      containers:
        - name: roomkeep
          image: roomkeep
          command: [sh, -c, 'ROOMKEEP_PUBLIC_HOST=`cat /tmp/public-address` exec roomkeep serve']
          envFrom:
            - configMapRef: { name: settings }
            - secretRef: { name: roomkeep }
          env:
            - { name: ROOMKEEP_ROLE, value: host }
            - { name: ROOMKEEP_PORT, value: '8080' }
            - { name: ROOMKEEP_BIND, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
            - { name: ROOMKEEP_UDP_BIND, value: '::' }
            # Open both ranges to the internet in the nodes' firewall, and no TCP port.
            - { name: ROOMKEEP_WEBRTC_PORT, value: 8073-8080 }
            - { name: ROOMKEEP_UDP_PORTS, value: 8081-8180 }
          ports:
            # The scheduler gives a node's port to one pod, which keeps two hosts apart.
            - { name: http, containerPort: 8080, hostPort: 8080 }
          startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, failureThreshold: 90 }
          livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 5, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: /readyz, port: http }, periodSeconds: 2, timeoutSeconds: 2 }
          # Request most of a node. There is no CPU limit: a throttled host stops all its matches at once.
          resources:
            requests: { cpu: '3', memory: 3Gi }
            limits: { memory: 3Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: builds, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: builds, persistentVolumeClaim: { claimName: builds } }
        - { name: tmp, emptyDir: {} }
        - { name: script, configMap: { name: public-address } }
        - name: account
          projected:
            sources:
              - serviceAccountToken: { path: token, expirationSeconds: 600 }
              - configMap: { name: kube-root-ca.crt }
---
# The matches of one host fit on the others. Those of two may not.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: host
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: roomkeep, app.kubernetes.io/component: host }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: host
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: host }
  minReplicas: 2
  maxReplicas: 50
  metrics:
    - type: Resource
      resource: { name: cpu, target: { type: Utilization, averageUtilization: 50 } }
    # A host of cheap matches runs out of rooms first. Its memory follows their number: about 2 GB at the default 100.
    - type: Resource
      resource: { name: memory, target: { type: Utilization, averageUtilization: 40 } }
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 600
      policies: [{ type: Pods, value: 1, periodSeconds: 120 }]
