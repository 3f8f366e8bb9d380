cohorts:
  clinic:
    file: patients.csv
    id: MRN
    weight: sampling_weight
    variables:
      age: Age
      sex: {from: Gender, map: {F: female, M: male}}
      race: Race
      total_cholesterol: {from: TC, unit: mmol/L}
      vendor_risk: Score
    outcomes:
      ascvd: {time: fu_days, unit: days, status: outcome, event: [1], competing: [2]}
outcome: ascvd
horizon: 10
design: {kind: as_is}
models:
  guideline: {kind: equation, equation: pce}
  vendor: {kind: column, column: vendor_risk}
subgroups: [[race], [race, sex]]
thresholds: [0.075]
bootstrap: 1000
min_cell: 11
seed: 1
