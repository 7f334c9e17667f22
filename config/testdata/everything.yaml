# Every key, each with a value that is not its default.
plant: mill1
step: 5m
lateness: 45s
clock: data
horizons: [12h, 30m]
day_starts: "08:00"
timezone: Europe/Madrid
state_dir: /srv/softsensor
max_store_size: 1.5 GB
model: {method: sel, coverage: 0.8, max_rows: 300, refit_every: 7d, refit_labs: 4}
mqtt:
  broker: ssl://127.0.0.1:8883
  client_id: edge7
  username: mill
  password_file: /keys/password
  ca_file: /keys/ca.pem
  cert_file: /keys/cert.pem
  key_file: /keys/key.pem
influxdb: {url: "https://127.0.0.1:8086", org: plant, bucket: effluent, token_file: /keys/token, ca_file: /keys/influx.pem}
http: {listen: "127.0.0.1:9000", token_file: /keys/page, hosts: [edge7.example]}
alarms: {probability: 0.7, deadband: 0.1, delay: 1h, lab_overdue_after: 3d, export_stalled_after: 2h}
files:
  sheet: Daily
  time_column: Stamp
  date_order: dmy
  time_format: "%d/%m/%Y %H:%M"
  timezone: UTC
  decimal: comma
  header: [Stamp, FI_101]
  roles: {4: ignore}
  keep: {Site: Outfall}
inputs:
  - name: flow_in
    unit: m³/h
    role: flow
    delay: 2h
    min: 0
    max: 5000
    stale_after: 20m
    frozen_after: 6h
    keep_spikes: true
    by_exception: true
    column: FI_101
    influxdb: {measurement: inlet, field: flow, tags: {line: a}}
    topic: plant/+/data
    format: json
    samples_path: vals
    where: {id: 204}
    value_path: val
    time_path: ts
    time_format: unix_ms
    quality_path: qc
    good: [2, true]
    scale: 312.5
    offset: -1250
    sentinels: [9999.9999]
  - name: do_basin
    was: do_tank
    frozen_after: off
    topic: spBv1.0/wwtp/+/edge1/basin
    format: sparkplug
    tag: Basin/DO
    rebirth: true
  - {name: svi, lab_delay: 6h, lab_topic: plant/lab/svi}
  - {name: load, formula: "flow_in*svi"}
targets:
  - name: cod
    unit: mg/L
    limit: 90
    non_detect: zero
    limits:
      - {min: 6, over: sample}
      - {max: 60, over: month, mean: geometric}
      - {max: 3000, over: week, load: flow_in, unit: lb/day}
    lab_delay: 6h
    composite: 24h
    was: COD
    lab_topic: plant/lab/cod
    column: COD
    influxdb: {measurement: lab, field: cod, tags: {site: outfall}}
running: {input: flow_in, above: 50, below: 4000}
maintenance:
  - {from: 2027-03-01 06:00, to: 2027-03-01 18:00}
  - {from: 2027-03-27, to: 2027-03-28}
notify:
  - {webhook: "https://example.org/hook", ca_file: /keys/hook.pem}
  - {webhook_file: /keys/hook, targets: [cod]}
  - {email: ops@example.org, alarms: [lab_exceeded, sample_advised]}
smtp: {host: mail.example.org, port: 25, security: starttls, from: edge@example.org, username: edge, password_file: /keys/smtp, ca_file: /keys/smtp.pem}
