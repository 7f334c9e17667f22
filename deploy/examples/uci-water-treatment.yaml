# For a backtest of water-treatment.data: see docs/try-public-data.md.
# Data: M. Poch, Water Treatment Plant, UCI Machine Learning Repository (1993),
# doi:10.24432/C5FS4C, CC BY 4.0.
plant: uci106
step: 1d
timezone: UTC

# The file has no header row, and dates like D-1/3/90. After the day come the plant's
# inlet (E), the inlets of the primary (P) and secondary (D) settlers, and the outlet (S).
files:
  time_format: D-%d/%m/%y
  header: [day,
    Q-E, ZN-E, PH-E, DBO-E, DQO-E, SS-E, SSV-E, SED-E, COND-E,
    PH-P, DBO-P, SS-P, SSV-P, SED-P, COND-P,
    PH-D, DBO-D, DQO-D, SS-D, SSV-D, SED-D, COND-D,
    PH-S, DBO-S, DQO-S, SS-S, SSV-S, SED-S, COND-S,
    RD-DBO-P, RD-SS-P, RD-SED-P, RD-DBO-S, RD-DQO-S, RD-DBO-G, RD-DQO-G, RD-SS-G, RD-SED-G]

# No BOD (DBO) is an input, since its test takes five days. Nor is any removal
# rate (RD), since most are worked out from the results to be estimated.
inputs:
  - {name: flow_in, column: Q-E, role: flow}
  - {name: zinc_in, column: ZN-E}
  - {name: ph_in, column: PH-E}
  - {name: cod_in, column: DQO-E}
  - {name: ss_in, column: SS-E}
  - {name: sediment_in, column: SED-E}
  - {name: conductivity_in, column: COND-E}
  - {name: ss_primary, column: SS-P}
  - {name: ph_secondary, column: PH-D}
  - {name: cod_secondary, column: DQO-D}
  - {name: ss_secondary, column: SS-D}
  - {name: sediment_secondary, column: SED-D}
  - {name: ph_out, column: PH-S}

# The file does not say when results were known, so these delays are assumed.
targets:
  - {name: cod, column: DQO-S, unit: mg/L, lab_delay: 20h}
  - {name: ss, column: SS-S, unit: mg/L, lab_delay: 20h}
  - {name: bod, column: DBO-S, unit: mg/L, lab_delay: 5d20h}
