apiVersion: apps/v1
kind: Deployment
metadata:
  name: lobby
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: roomkeep, app.kubernetes.io/component: lobby }
  strategy:
    rollingUpdate: { maxSurge: 25%, maxUnavailable: 0 }
  template:
    metadata:
      labels: { app.kubernetes.io/name: roomkeep, app.kubernetes.io/component: lobby }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: roomkeep, app.kubernetes.io/component: lobby }
      containers:
        - name: roomkeep
          image: roomkeep
          envFrom:
            - configMapRef: { name: settings }
            - secretRef: { name: roomkeep }
          env:
            - { name: ROOMKEEP_ROLE, value: lobby }
            - { name: ROOMKEEP_PORT, value: '8080' }
            # Only the ingress controller reaches a lobby from outside.
            - { name: ROOMKEEP_TRUST_PROXY, value: private }
          ports:
            - { name: http, containerPort: 8080 }
          # The first start of a build checks its games, which can take a minute.
          startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, failureThreshold: 90 }
          livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 5, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: /readyz, port: http }, periodSeconds: 2, timeoutSeconds: 2 }
          # The ingress controller goes on sending requests for a moment after a pod starts to terminate.
          lifecycle:
            preStop: { exec: { command: [sleep, '5'] } }
          resources:
            requests: { cpu: '1', memory: 512Mi }
            limits: { memory: 1Gi }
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
---
apiVersion: v1
kind: Service
metadata:
  name: lobby
spec:
  selector: { app.kubernetes.io/name: roomkeep, app.kubernetes.io/component: lobby }
  ports:
    - { name: http, port: 8080, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lobby
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: roomkeep, app.kubernetes.io/component: lobby }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: lobby
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: lobby }
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource: { name: cpu, target: { type: Utilization, averageUtilization: 50 } }
