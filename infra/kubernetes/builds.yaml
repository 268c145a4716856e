# Every version of the rules that was served, for old replays. Nodes take no lock here, so all of them share it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: builds
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 1Gi }
