# A softsensor config. Only step, inputs and targets are required, and mqtt to run live.
# To use a line like "#key: value", remove its #. After each edit, run: softsensor check
# Every key is described in configuration.md (docs/, or /usr/share/doc/softsensor/).

# Names the output topics, the InfluxDB tag and the MQTT client.
plant: mill1

# One estimate per step. Readings within a step are averaged.
step: 15m

# How far ahead to forecast. Without it, those of 1h, 3h, 6h, 12h and 24h that are whole steps.
#horizons: [3h, 12h]

# The zone of times that state no offset. Without it, the machine's.
#timezone: Europe/Madrid

# When the permit's day begins. Without it, at midnight.
#day_starts: "08:00"

# Where history, labs and models are kept. At the size limit the oldest history goes.
#state_dir: /var/lib/softsensor
#max_store_size: 4GiB

mqtt:
  broker: tcp://127.0.0.1:1883   # ssl://host:8883 for TLS
  # Secrets live in files. A relative path starts at this file's folder.
  #username: softsensor
  #password_file: secrets/mqtt-password

# Estimates always go to MQTT. With this section they also go to InfluxDB.
#influxdb:
  #url: http://127.0.0.1:8086
  #org: plant
  #bucket: effluent              # for InfluxDB 1, the database
  #token_file: secrets/influxdb-token

# Where alarms are sent. Try it with: softsensor notify test
#notify:
  #- {webhook_file: secrets/chat-hook}
  #- {email: ops@example.org, alarms: [lab_exceeded, period_at_risk]}
#smtp:
  #host: mail.example.org
  #from: softsensor@example.org
  #username: softsensor
  #password_file: secrets/smtp-password

# The status page. On any address but this machine's own, changes need the token.
http:
  listen: 127.0.0.1:8090
  #token_file: secrets/page-token

# The plant's sensors. A message is a bare number, or {"time": "...", "value": 7.31}.
inputs:
  - name: flow_in
    topic: plant/sensors/flow_in
    unit: m3/h
    role: flow                   # on the one input that is the plant's throughput
    #column: FI_101              # its header or tag in history files

  - name: cod_in
    topic: plant/sensors/cod_in
    unit: mg/L
    #delay: 2h                   # a known dead time to the effluent

  - name: ph_in
    topic: plant/sensors/ph_in
    min: 0                       # a reading outside min and max is a probe fault
    max: 14

  - name: do_basin
    topic: plant/sensors/do_basin
    unit: mg/L
    #was: do_tank                # its former name, to keep that history
    #stale_after: 1h             # how long its last value is held
    #frozen_after: 6h            # how long it may stay exactly the same

  # An input within a gateway's messages, sent as 4 to 20 mA for 0 to 80 degrees.
  # "softsensor listen" shows how each message is read.
  #- name: temperature
    #topic: iotgateway
    #format: kepware
    #tag: Plant.Basin.Temperature
    #scale: 5
    #offset: -20

  # An input that the lab measures, and one that is computed from others.
  #- name: mlss
    #lab_delay: 6h               # from sample to result
    #lab_topic: plant/lab/mlss
  #- name: load_in
    #formula: "flow_in * cod_in / 1000"

# What the lab measures. A message is {"sampled_at": "...", "value": 61.2};
# results can also be entered on the status page or imported from files.
targets:
  - name: cod
    lab_topic: plant/lab/cod
    unit: mg/L
    #limit: 90                   # the most that the permit allows in one sample
    #limits:                     # limits on means, each with an outlook for its period
      #- {max: 60, over: month}  # over: sample, day, week, month or year; min for a floor
      #- {max: 1500, over: month, load: flow_in}   # in kg/day
    #column: COD                 # its header in lab files
    #lab_delay: 24h              # from sample to result, for files that do not say
    #composite: 24h              # a result that states no start is a composite of this length

  - name: ss
    lab_topic: plant/lab/ss
    unit: mg/L

# The defaults need no tuning.
#alarms:
  #probability: 0.4              # the chance of breaking a limit that raises an alarm
#model:
  #method: stack                 # or sel, pca-lssvm, pls
  #coverage: 0.9                 # the share of labs that should fall inside the interval

# Data from a stopped plant, or from maintenance, does not teach the model.
#running: {input: flow_in, above: 50}
#maintenance:
  #- {from: 2027-03-01 06:00, to: 2027-03-02 18:00}

# Needed only when an import says that a file is ambiguous.
#files:
  #date_order: dmy
  #decimal: comma
  #roles: {Crew: ignore}
  #keep: {Site: Outfall}
