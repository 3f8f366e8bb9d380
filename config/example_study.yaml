# A study: which models to validate, in whom, and for which groups.
# Change it to describe your own file, or let `cohortrisk init DIR --from FILE` draft one.
title: Example study
simulated: true                    # every output then says so; remove this line for real data

cohorts:
  clinic:
    file: patients.csv             # relative to this file
    id: MRN
    weight: sampling_weight        # optional
    variables:                     # name in cohortrisk: column in the file
      age: Age
      sex: {from: Gender, map: {F: female, M: male}}
      race: Race                   # values such as Black or white need no map
      total_cholesterol: {from: TC, unit: mmol/L}
      hdl: {from: HDL, unit: mmol/L}
      sbp: SBP
      bp_treatment: BP_meds
      smoker: Smoker
      diabetes: Diabetes
      vendor_risk: Score           # a name of your own
    outcomes:
      ascvd: {time: fu_days, unit: days, status: outcome, event: [1], competing: [2]}   # 0 is censored

outcome: ascvd
horizon: 10                        # years; or write `30 days`, or a list

# `as_is` scores everyone with models that need no fitting. To fit one too, use
# {kind: cross_validation} or {kind: split}.
design: {kind: as_is}
models:
  guideline: {kind: equation, equation: pce}        # `cohortrisk equations` lists the others
  vendor: {kind: column, column: vendor_risk}       # a fraction; else add `scale: percent` or `scale: score`
  # repaired: {kind: recalibrated, model: vendor}
  # refit: {kind: cox, predictors: [age, sex, sbp]}

subgroups: [[race], [sex]]         # [race, sex] would cross them; everyone together is always included
thresholds: [0.075]                # flag people at or above a risk of 7.5%
bootstrap: 1000
min_cell: 11                       # results show no count from 1 to 10
seed: 1
labels: {ascvd: atherosclerotic cardiovascular disease}
