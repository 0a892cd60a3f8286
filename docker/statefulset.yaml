# Three instances that share six shards. Set the image and the brokers, and then:
#   kubectl create secret generic freshet --from-literal=http-token=$(openssl rand -hex 24)
#   kubectl apply -f docker/statefulset.yaml
apiVersion: v1
kind: Service
metadata:
  name: freshet
spec:
  clusterIP: None
  selector:
    app: freshet
  ports:
    - name: http
      port: 8470
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: freshet
spec:
  serviceName: freshet
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: freshet
  template:
    metadata:
      labels:
        app: freshet
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
      containers:
        - name: freshet
          image: freshet
          imagePullPolicy: IfNotPresent
          args: [run, --brokers, "kafka:9092", --state, state]
          env:
            - name: FRESHET_CLUSTER_SHARDS
              value: "6"
            - name: FRESHET_MEMORY
              value: 2GiB
            - name: FRESHET_HTTP_LISTEN
              value: 0.0.0.0:8470
            - name: FRESHET_HTTP_TOKEN
              valueFrom:
                secretKeyRef:
                  name: freshet
                  key: http-token
          ports:
            - name: http
              containerPort: 8470
          resources:
            requests:
              cpu: "1"
              memory: 2560Mi
            limits:
              memory: 2560Mi
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            timeoutSeconds: 5
          livenessProbe:
            httpGet:
              path: /livez
              port: http
            initialDelaySeconds: 300
            periodSeconds: 15
            timeoutSeconds: 5
          volumeMounts:
            - name: state
              mountPath: /var/lib/freshet
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 20Gi
