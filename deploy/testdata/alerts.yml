# For promtool test rules: of two plants, only the one at fault alerts.
rule_files: [../alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'softsensor_step_seconds{plant="mill1"}', values: 900x20}
      - {series: 'softsensor_step_seconds{plant="mill2"}', values: 60x20}
      - {series: 'softsensor_estimate_age_seconds{plant="mill1", target="cod"}', values: 0+60x20}
      - {series: 'softsensor_estimate_age_seconds{plant="mill2", target="cod"}', values: 0+60x20}
      - {series: 'softsensor_alarm_active{plant="mill1", target="cod", alarm="lab_exceeded"}', values: 0x20}
      - {series: 'softsensor_alarm_active{plant="mill2", target="cod", alarm="lab_exceeded"}', values: 1x20}
      - {series: 'softsensor_notifications_waiting{plant="mill1"}', values: 0x17 1x2}
      - {series: 'softsensor_notifications_waiting{plant="mill2"}', values: 1x20}
    promql_expr_test:
      - expr: count by (plant) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{plant="mill2"}', value: 3}]
