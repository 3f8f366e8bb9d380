# The variables that mean the same in every cohort and equation. A value outside `plausible` stops a
# run, so the bounds leave room for the rarest real values.
variables:
  age: {label: Age, type: number, unit: years, plausible: [0, 120]}
  sex: {label: Sex, type: category, levels: {female: Women, male: Men}}
  race:
    label: Race
    type: category
    levels: {black: Black, white: White, hispanic: Hispanic, asian: Asian, other: Other race}
  education:
    label: Education
    type: category
    levels:
      less_than_high_school: Less than high school
      high_school: High school
      some_college: Some college
      college: Completed college
  general_health:
    label: General health
    type: category
    levels: {excellent: Excellent, very_good: Very good, good: Good, fair: Fair, poor: Poor}
  sbp: {label: Systolic blood pressure, type: number, unit: mmHg, other_units: {kPa: 7.50062}, plausible: [50, 300]}
  dbp: {label: Diastolic blood pressure, type: number, unit: mmHg, other_units: {kPa: 7.50062}, plausible: [0, 200]}
  bp_treatment: {label: Blood pressure treatment, type: yes_no}
  total_cholesterol:
    {label: Total cholesterol, type: number, unit: mg/dL, other_units: {mmol/L: 38.67}, plausible: [40, 900]}
  hdl: {label: HDL cholesterol, type: number, unit: mg/dL, other_units: {mmol/L: 38.67}, plausible: [5, 250]}
  ldl: {label: LDL cholesterol, type: number, unit: mg/dL, other_units: {mmol/L: 38.67}, plausible: [0, 900]}
  triglycerides: {label: Triglycerides, type: number, unit: mg/dL, other_units: {mmol/L: 88.57}, plausible: [5, 20000]}
  statin: {label: Statin, type: yes_no}
  lipid_treatment: {label: Lipid-lowering treatment, type: yes_no}
  smoker: {label: Current smoker, type: yes_no}
  diabetes: {label: Diabetes, type: yes_no}
  bmi: {label: Body mass index, type: number, unit: kg/m2, plausible: [10, 135]}
  creatinine:
    {label: Serum creatinine, type: number, unit: mg/dL, other_units: {umol/L: 0.011312217}, plausible: [0.1, 25]}
  egfr: {label: eGFR, type: number, unit: mL/min/1.73m2, plausible: [1, 250]}
  uacr:
    {label: Urine albumin-creatinine ratio, type: number, unit: mg/g, other_units: {mg/mmol: 8.84}, plausible: [0, 50000]}
  hba1c: {label: HbA1c, type: number, unit: "%", shifted_units: {mmol/mol: [0.09148, 2.152]}, plausible: [2, 20]}
  sdi: {label: Social deprivation index, type: number, unit: decile, plausible: [1, 10]}
  atrial_fibrillation: {label: Atrial fibrillation, type: yes_no}
  prior_mi: {label: Prior myocardial infarction, type: yes_no}
  prior_cvd: {label: Prior cardiovascular disease, type: yes_no}
  prior_stroke: {label: Prior stroke or TIA, type: yes_no}
  family_history: {label: Family history of heart attack, type: yes_no}
  cac: {label: Coronary calcium score, type: number, unit: Agatston, plausible: [0, 20000]}
  pretest_risk: {label: Pretest risk, type: number, unit: fraction, plausible: [0, 1]}
