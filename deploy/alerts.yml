# Example Prometheus alert rules for softsensor; docs/monitoring.md explains the metrics.
# They assume a scrape job named "softsensor".
groups:
  - name: softsensor
    rules:
      - alert: SoftsensorDown
        expr: up{job="softsensor"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "softsensor at {{ $labels.instance }} does not answer"

      # The daemon has already applied its own delay and deadband.
      - alert: SoftsensorLikelyExceedance
        expr: softsensor_alarm_active{alarm="likely_exceedance"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.plant }}: {{ $labels.target }} is probably above its limit; confirm with a lab sample"

      - alert: SoftsensorLabExceeded
        expr: softsensor_alarm_active{alarm="lab_exceeded"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.plant }}: the lab has measured {{ $labels.target }} beyond its limit"

      - alert: SoftsensorExceedanceAhead
        expr: softsensor_alarm_active{alarm="exceedance_ahead"} == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.plant }}: {{ $labels.target }} is forecast to go beyond its limit; the status page says when and why"

      - alert: SoftsensorPeriodAtRisk
        expr: softsensor_alarm_active{alarm="period_at_risk"} == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.plant }}: {{ $labels.target }} is likely to end a permit period beyond its limit"

      - alert: SoftsensorAlarm
        expr: softsensor_alarm_active{alarm!~"likely_exceedance|lab_exceeded|exceedance_ahead|period_at_risk|sample_advised"} == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.plant }}: {{ $labels.alarm }} {{ $labels.target }}"

      - alert: SoftsensorEstimateOld
        expr: softsensor_estimate_age_seconds > ignoring(target) group_left 3 * softsensor_step_seconds + 60
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.plant }}: no new estimate of {{ $labels.target }} for {{ $value | humanizeDuration }}"

      - alert: SoftsensorStalled
        expr: softsensor_stalled == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.plant }}: the estimating loop has stalled"

      - alert: SoftsensorBrokerLost
        expr: softsensor_broker_connected == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.plant }}: not connected to the MQTT broker"

      - alert: SoftsensorStoreFailing
        expr: softsensor_store_writable == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.plant }}: nothing can be stored; the disk may be full"

      - alert: SoftsensorDiskLow
        expr: softsensor_disk_free_bytes < 200e6
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.plant }}: only {{ $value | humanize }}B of disk is free"

      - alert: SoftsensorInputFaulty
        expr: softsensor_input_sound == 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.plant }}: the probe {{ $labels.input }} gives no usable readings"

      - alert: SoftsensorLabHeld
        expr: softsensor_labs_held > 0
        for: 4h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.plant }}: a {{ $labels.target }} result looks like a typo and waits for review"

      - alert: SoftsensorMalformedMessages
        expr: increase(softsensor_malformed_messages_total[15m]) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.plant }}: MQTT messages cannot be read; softsensor listen shows why"

      - alert: SoftsensorPointsRefused
        expr: delta(softsensor_influxdb_dead_letters[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.plant }}: InfluxDB has refused points for good"

      - alert: SoftsensorNotificationsWait
        expr: softsensor_notifications_waiting > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.plant }}: alarms do not reach their webhook or email address"

      - alert: SoftsensorFitFailed
        expr: increase(softsensor_failed_fits_total[6h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.plant }}: a refit failed; softsensor model list shows why"
