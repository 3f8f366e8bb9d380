# The centred column is used, because there a rounded coefficient multiplies only a distance from the mean.
format: 1
label: Race-free MESA risk score
citation: Reevaluating the Use of Race/Ethnicity in the MESA Risk Score, Table 3
outcome: Myocardial infarction, resuscitated cardiac arrest, coronary death, or revascularization with angina
horizon: 10
verification: >-
  Medium. The paper prints three decimals and no worked example. Its row for age by systolic pressure is
  read as age by family history, the only reading that reconciles its centred and uncentred columns. The
  centring means are approximated from its Table 1.
inputs:
  age: {range: [45, 84]}
  sex: {}
  total_cholesterol: {}
  hdl: {}
  sbp: {}
  bp_treatment: {}
  lipid_treatment: {}
  smoker: {}
  diabetes: {}
  family_history: {}
  cac: {}
formula:
  where: coalesce(hdl < total_cholesterol, true)
  define:
    male: sex = 'male'
    age_c: age - 62.16
    ln_cac_c: ln(cac + 1) - 2.195
    cholesterol_c: total_cholesterol - 194.44
    hdl_c: hdl - 50.88
    sbp_c: sbp - 126.59
  form: cox
  baseline_survival: 0.9780195287
  coefficients:
    age_c: 0.028
    male: 0.377
    ln_cac_c: 0.338
    lipid_treatment: 0.368
    diabetes: 0.389
    family_history: 0.394
    bp_treatment: 0.241
    smoker: 0.685
    cholesterol_c: 0.002
    hdl_c: -0.012
    sbp_c: 0.014
    age_c * family_history: -0.018
    age_c * lipid_treatment: -0.019
    cholesterol_c * male: 0.003
    sbp_c * bp_treatment: -0.006
    ln_cac_c * lipid_treatment: -0.054
    ln_cac_c * sbp_c: -0.001
    ln_cac_c * smoker: -0.111
