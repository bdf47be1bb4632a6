# A coordinator and three workers, with the warehouse in S3 and PostgreSQL.
# docs/cluster.md says how to build the image and to make the secrets `skein` and `skein-files`.
apiVersion: v1
kind: ConfigMap
metadata:
  name: skein
data:
  config.properties: |
    http-server.https.enabled=true
    http-server.https.keystore.path=/etc/skein-files/node.pem
    http-server.authentication.type=PASSWORD
  password-authenticator.properties: |
    password-authenticator.name=file
    file.password-file=/etc/skein-files/password.db
  access-control.properties: |
    access-control.name=file
    security.config-file=/etc/skein/rules.json
    security.refresh-period=10s
  rules.json: |
    {
      "catalogs": [
        { "user": "admin", "allow": "all" },
        { "user": "prometheus", "allow": "none" },
        { "allow": "read-only" }
      ],
      "queries": [
        { "user": "admin", "allow": ["execute", "view", "kill"] },
        { "allow": ["execute"] }
      ],
      "system_information": [{ "user": "admin|prometheus", "allow": ["read"] }]
    }
  warehouse.properties: |
    warehouse.location=${ENV:WAREHOUSE_LOCATION}
    warehouse.metadata-url=${ENV:METADATA_URL}
---
apiVersion: v1
kind: Service
metadata:
  name: skein
spec:
  selector: { app: skein, role: coordinator }
  ports:
    - { name: https, port: 8443, targetPort: https }
    - { name: postgresql, port: 5432, targetPort: postgresql }
---
# The coordinator is ready only once a worker has joined, so workers need a way to it that does not wait for that.
apiVersion: v1
kind: Service
metadata:
  name: skein-discovery
spec:
  selector: { app: skein, role: coordinator }
  publishNotReadyAddresses: true
  ports:
    - { name: https, port: 8443, targetPort: https }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: skein-coordinator
spec:
  # A query lives on one coordinator, so two must never stand behind one service.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: skein, role: coordinator }
  template:
    metadata:
      labels: { app: skein, role: coordinator }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: skein
          image: skein:0.2.0
          args:
            - server
            - --workers=0
            - --pg-port=5432
            - --host=0.0.0.0
            - --advertise=$(POD_IP)
            - --port=8443
            - --etc=/etc/skein
            - --data=/var/lib/skein
          envFrom:
            - secretRef: { name: skein }
          env:
            - { name: SKEIN_LOG_LEVEL, value: info }
            - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
          ports:
            - { name: https, containerPort: 8443 }
            - { name: postgresql, containerPort: 5432 }
          livenessProbe:
            httpGet: { scheme: HTTPS, port: https, path: /health }
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { scheme: HTTPS, port: https, path: /ready }
            timeoutSeconds: 5
          resources:
            limits: { cpu: "2", memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: etc, mountPath: /etc/skein, readOnly: true }
            - { name: files, mountPath: /etc/skein-files, readOnly: true }
            - { name: data, mountPath: /var/lib/skein }
            - { name: spool, mountPath: /tmp }
      volumes:
        - name: etc
          configMap:
            name: skein
            items:
              - { key: config.properties, path: config.properties }
              - { key: password-authenticator.properties, path: password-authenticator.properties }
              - { key: access-control.properties, path: access-control.properties }
              - { key: rules.json, path: rules.json }
              - { key: warehouse.properties, path: catalog/warehouse.properties }
        - { name: files, secret: { secretName: skein-files, defaultMode: 288 } } # 0440
        - { name: data, emptyDir: {} }
        - { name: spool, emptyDir: {} }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: skein-worker
spec:
  replicas: 3
  selector:
    matchLabels: { app: skein, role: worker }
  template:
    metadata:
      labels: { app: skein, role: worker }
    spec:
      # How long a worker that is told to stop may take to finish its queries.
      terminationGracePeriodSeconds: 600
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: skein
          image: skein:0.2.0
          args:
            - worker
            - --coordinator=https://skein-discovery:8443
            - --host=0.0.0.0
            - --advertise=$(POD_IP)
            - --port=8443
            - --etc=/etc/skein
            - --data=/var/lib/skein
          envFrom:
            - secretRef: { name: skein }
          env:
            - { name: SKEIN_LOG_LEVEL, value: info }
            - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
          ports:
            - { name: https, containerPort: 8443 }
          livenessProbe:
            httpGet: { scheme: HTTPS, port: https, path: /health }
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { scheme: HTTPS, port: https, path: /ready }
            timeoutSeconds: 5
          resources:
            limits: { cpu: "4", memory: 16Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: etc, mountPath: /etc/skein, readOnly: true }
            - { name: files, mountPath: /etc/skein-files, readOnly: true }
            - { name: data, mountPath: /var/lib/skein }
            - { name: spool, mountPath: /tmp }
      volumes:
        - name: etc
          configMap:
            name: skein
            items:
              - { key: config.properties, path: config.properties }
              - { key: password-authenticator.properties, path: password-authenticator.properties }
              - { key: access-control.properties, path: access-control.properties }
              - { key: rules.json, path: rules.json }
        - { name: files, secret: { secretName: skein-files, defaultMode: 288 } } # 0440
        - { name: data, emptyDir: {} }
        - { name: spool, emptyDir: {} }
