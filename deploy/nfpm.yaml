# The Debian package. `make deb` builds what it names and sets the variables.
name: softsensor
arch: ${GOARCH}
version: ${VERSION}
version_schema: none
section: science
priority: optional
maintainer: The softsensor authors
license: Apache-2.0
description: |
  Effluent quality soft sensor for wastewater plants
  Reads a plant's sensors from MQTT, estimates effluent quality between lab
  results, and publishes the estimates to MQTT and InfluxDB.
# An earlier systemd lacks part of the unit's sandbox.
depends: [passwd, "systemd (>= 247)"]
recommends: [ca-certificates]
suggests: [mosquitto, influxdb]
umask: 0o022
scripts:
  postinstall: deploy/debian/postinst
  preremove: deploy/debian/prerm
  postremove: deploy/debian/postrm
contents:
  - src: dist/${GOARCH}/softsensor
    dst: /usr/bin/softsensor
    expand: true
  - src: config.example.yaml
    dst: /etc/softsensor/config.yaml
    type: config|noreplace
  - dst: /etc/softsensor/secrets
    type: dir
    file_info: {mode: 0o700}
  - src: deploy/softsensor.service
    dst: /lib/systemd/system/softsensor.service
  - src: deploy/softsensor@.service
    dst: /lib/systemd/system/softsensor@.service
  - src: dist/completions/bash
    dst: /usr/share/bash-completion/completions/softsensor
  - src: dist/completions/zsh
    dst: /usr/share/zsh/vendor-completions/_softsensor
  - src: dist/completions/fish
    dst: /usr/share/fish/vendor_completions.d/softsensor.fish
  - src: config.example.yaml
    dst: /usr/share/softsensor/config.example.yaml
  - src: deploy/mosquitto.conf
    dst: /usr/share/softsensor/mosquitto.conf
  - src: deploy/alerts.yml
    dst: /usr/share/softsensor/alerts.yml
  - src: deploy/grafana-dashboard.json
    dst: /usr/share/softsensor/grafana-dashboard.json
  - src: deploy/grafana-overview.json
    dst: /usr/share/softsensor/grafana-overview.json
  - src: docs/*
    dst: /usr/share/doc/softsensor/
  - src: CHANGELOG.md
    dst: /usr/share/doc/softsensor/CHANGELOG.md
  - src: dist/copyright
    dst: /usr/share/doc/softsensor/copyright
