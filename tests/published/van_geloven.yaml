# Van Geloven et al. 2022: cause-specific Cox models of breast cancer recurrence, where other deaths compete.
# The files are those of the paper's companion repository.
cohorts:
  development: &mapping
    file: comprisks_rdata.csv
    id: id
    variables:
      age: age
      tumour_size: size
      node_positive: {from: ncat, map: {negative: no, positive: yes}}
      receptor_negative: {sql: hr_status <> 'ER and/or PR +'}
    outcomes:
      recurrence: {time: time, status: status_num, event: [1], competing: [2]}
  validation:
    <<: *mapping
    file: comprisks_vdata.csv
outcome: recurrence
horizon: 5
censoring: marginal
design: {kind: external, train: [development], test: [validation]}
models:
  cox: {kind: cox, predictors: [age, tumour_size, node_positive, receptor_negative]}
thresholds: [0.2]
extra_metrics: [cloglog_intercept, oe_ratio_debray]
min_cell: 1
