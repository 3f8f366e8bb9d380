format: 1
label: ATP III risk with diabetes
citation: ATP III, with the multipliers of Pletcher MJ et al. Circulation 2013;128:1076
outcome: Myocardial infarction or coronary death
horizon: 10
verification: >-
  As for atp3 in people without diabetes. The multipliers are from the paper's Methods; no worked example has diabetes.
inputs:
  age: {range: [30, 79]}
  sex: {}
  total_cholesterol: {}
  hdl: {}
  sbp: {}
  bp_treatment: {}
  smoker: {}
  diabetes: {}
formula:
  form: adjusted
  base: atp3
  adjustment:
    form: expression
    risk: least(1, _base_risk * case when diabetes = 0 then 1 when sex = 'male' then 1.5 else 1.8 end)
