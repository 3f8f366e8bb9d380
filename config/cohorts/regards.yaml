# REGARDS at baseline, as Hong 2023 defines it. The coordinating centre's file names differ between
# deliveries, so `find` may need correcting. Not yet run on the real files.
label: REGARDS
restricted: true
id: [id, id_num]
partial: true
date_format: sas

tables:
  calc: {find: baseline_calculated_variables | calcvars}
  meds: {find: baseline_meds, rows: many}
  events:
    find: stroke_outcome
    columns: # The digits are the year of the release.
      stroke: "stroke[0-9][0-9]"
      stroke_or_last_date: "stroke[0-9][0-9]dt"
      death: "death[0-9][0-9]"
      death_date: "death[0-9][0-9]dt"

baseline: InHomeDate

variables:
  age: Age
  sex: {from: Gender, map: {F: female, M: male}}
  race: {from: Race, map: {B: black, W: white}}
  education:
    from: ED_Cat
    map:
      Less than high school: less_than_high_school
      High school graduate: high_school
      Some college: some_college
      College graduate and above: college
  general_health: Gen_SR_Health
  sbp: SBP
  bp_treatment: Hyper_Meds_SR_now
  total_cholesterol: Cholest
  hdl: {from: Hdl, missing_outside: [10, 140]}
  smoker: {from: Smoke, map: {Current: yes, Past: no, Never: no}}
  diabetes: {sql: case when Diab_SRMed_glu = 'Y' then true else Diabetes_SR = 'Y' end}
  atrial_fibrillation: {sql: Afib_ECG = 'Y' or Afib_SR = 'Y'}
  prior_mi: MI_SR_ECG
  prior_cvd: {sql: CAD_SR_ECG = 'Y' or Stroke_SR = 'Y' or TIA_SR = 'Y'}
  prior_stroke: {sql: Stroke_SR = 'Y' or TIA_SR = 'Y', if_missing: no}
  bmi: BMI
  creatinine: Creatinine_serum
  egfr: {formula: ckd_epi_2021}
  statin: {table: meds, take: max, from: meds_statin}
  lipid_treatment: Lipidemia_SR_Meds
  # The REGARDS self-report equation was fitted to these.
  self_reported_af: Afib_SR
  self_reported_diabetes: Diabetes_SR
  self_reported_hypertension: Hyper_SR
  self_reported_mi: MI_SR

outcomes:
  stroke:
    label: Stroke
    end: events.stroke_or_last_date
    event_at: {sql: case when events.stroke = 1 then events.stroke_or_last_date end}
    competing_at: {sql: case when events.death = 1 then events.death_date end}
    end_covers_competing: true
    exclude: negative
