# NHANES 2001 to March 2020 with the 2019 public-use linked mortality files, from CDC's National Center for Health
# Statistics, which does not endorse this product. Unless a map says otherwise, 1 is yes, 2 no, 7 refused and 9 don't know.
label: NHANES
download: nhanes
id: SEQN
partial: true
encoding: windows-1252

use_cycles: [2001-2002, 2003-2004, 2005-2006, 2007-2008, 2009-2010]
cycles:
  2001-2002:
    files: ["*_B", NHANES_2001_*]
    span: [2001, 2002]
    lacks: &not_fasting
      fasting_weight: &fasting the fasting subsample is mapped for 2011-2016 and 2017-2020 alone
      fasting_glucose: *fasting
      triglycerides: *fasting
      ldl: *fasting
  2003-2004: {files: ["*_C", NHANES_2003_*], span: [2003, 2004], lacks: *not_fasting}
  2005-2006: {files: ["*_D", NHANES_2005_*], span: [2005, 2006], lacks: *not_fasting}
  2007-2008: {files: ["*_E", NHANES_2007_*], span: [2007, 2008], lacks: *not_fasting}
  2009-2010: {files: ["*_F", NHANES_2009_*], span: [2009, 2010], lacks: *not_fasting}
  2011-2012: {files: ["*_G", NHANES_2011_*], span: [2011, 2012]}
  2013-2014: {files: ["*_H", NHANES_2013_*], span: [2013, 2014]}
  2015-2016:
    files: ["*_I", NHANES_2015_*]
    span: [2015, 2016]
    lacks: {cvd_death: &no_strokes "no death is coded as stroke from 2015 (`heart_death` and `death` go on to 2018)"}
  2017-2018:
    files: ["*_J", NHANES_2017_*]
    span: [2017, 2018]
    lacks: {cvd_death: *no_strokes, fasting_weight: *fasting, fasting_glucose: *fasting, triglycerides: *fasting, ldl: *fasting}
  2017-2020: # To March 2020. It holds the people of 2017-2018 again, under new IDs.
    files: P_*
    span: [2017, 2020]
    years: 3.2
    lacks: {cvd_death: &no_deaths 2017-2020 has no mortality file, heart_death: *no_deaths, death: *no_deaths}

tables:
  demographics: # The weights describe those who were examined, and the questions below start at 20.
    find: [DEMO_B, DEMO_C, DEMO_D, DEMO_E, DEMO_F, DEMO_G, DEMO_H, DEMO_I, DEMO_J, P_DEMO]
    columns: {exam_weight: [WTMEC2YR, WTMECPRP], origin: [RIDRETH3, RIDRETH1]}
    keep: RIDSTATR = 2 and RIDAGEYR >= 20
  health: {find: [HUQ_B, HUQ_C, HUQ_D, HUQ_E, HUQ_F, HUQ_G, HUQ_H, HUQ_I, HUQ_J, P_HUQ], missing: &no_answer [7, 9]}
  pressure: # From a mercury column, but in 2017-2020 from an oscillometric device, which took three readings.
    find: [BPX_B, BPX_C, BPX_D, BPX_E, BPX_F, BPX_G, BPX_H, BPX_I, BPX_J, P_BPXO]
    columns:
      {BPXSY1: [BPXOSY1, BPXSY1], BPXSY2: [BPXOSY2, BPXSY2], BPXSY3: [BPXOSY3, BPXSY3],
       BPXDI1: [BPXODI1, BPXDI1], BPXDI2: [BPXODI2, BPXDI2], BPXDI3: [BPXODI3, BPXDI3]}
    may_lack: [BPXSY4, BPXDI4]
  treatment: {find: [BPQ_B, BPQ_C, BPQ_D, BPQ_E, BPQ_F, BPQ_G, BPQ_H, BPQ_I, BPQ_J, P_BPQ], missing: *no_answer}
  cholesterol: {find: [L13_B, L13_C, TCHOL_D, TCHOL_E, TCHOL_F, TCHOL_G, TCHOL_H, TCHOL_I, TCHOL_J, P_TCHOL]}
  lipoprotein:
    find: [L13_B, L13_C, HDL_D, HDL_E, HDL_F, HDL_G, HDL_H, HDL_I, HDL_J, P_HDL]
    columns: {hdl: [LBDHDL, LBXHDD, LBDHDD]}
  fasting_lipids: {find: [TRIGLY_G, TRIGLY_H, TRIGLY_I, P_TRIGLY], columns: {weight: [WTSAF2YR, WTSAFPRP]}}
  fasting_plasma: {find: [GLU_G, GLU_H, GLU_I, P_GLU]}
  glucose:
    find: [DIQ_B, DIQ_C, DIQ_D, DIQ_E, DIQ_F, DIQ_G, DIQ_H, DIQ_I, DIQ_J, P_DIQ]
    columns: {takes_pills: [DIQ070, DID070]}
    missing: *no_answer
  smoking: {find: [SMQ_B, SMQ_C, SMQ_D, SMQ_E, SMQ_F, SMQ_G, SMQ_H, SMQ_I, SMQ_J, P_SMQ], missing: *no_answer}
  body: {find: [BMX_B, BMX_C, BMX_D, BMX_E, BMX_F, BMX_G, BMX_H, BMX_I, BMX_J, P_BMX]}
  chemistry:
    find: [L40_B, L40_C, BIOPRO_D, BIOPRO_E, BIOPRO_F, BIOPRO_G, BIOPRO_H, BIOPRO_I, BIOPRO_J, P_BIOPRO]
    columns: {creatinine: [LBDSCR, LBXSCR]}
  hemoglobin: {find: [L10_B, L10_C, GHB_D, GHB_E, GHB_F, GHB_G, GHB_H, GHB_I, GHB_J, P_GHB]}
  urine: {find: [L16_B, L16_C, ALB_CR_D, ALB_CR_E, ALB_CR_F, ALB_CR_G, ALB_CR_H, ALB_CR_I, ALB_CR_J, P_ALB_CR]}
  conditions:
    find: [MCQ_B, MCQ_C, MCQ_D, MCQ_E, MCQ_F, MCQ_G, MCQ_H, MCQ_I, MCQ_J, P_MCQ]
    columns: {relative_had_mi: [MCQ250G, MCQ300A]}
    missing: *no_answer
  prescriptions:
    find: [RXQ_RX_B, RXQ_RX_C, RXQ_RX_D, RXQ_RX_E, RXQ_RX_F, RXQ_RX_G, RXQ_RX_H, RXQ_RX_I, RXQ_RX_J, P_RXQ_RX]
    rows: many
    columns: {takes_any: [RXDUSE, RXD030]}
  drugs: {find: RXQ_DRUG, id: RXDDRGID, describes: prescriptions.RXDDRGID}
  mortality:
    find:
      - NHANES_2001_2002_MORT_2019_PUBLIC
      - NHANES_2003_2004_MORT_2019_PUBLIC
      - NHANES_2005_2006_MORT_2019_PUBLIC
      - NHANES_2007_2008_MORT_2019_PUBLIC
      - NHANES_2009_2010_MORT_2019_PUBLIC
      - NHANES_2011_2012_MORT_2019_PUBLIC
      - NHANES_2013_2014_MORT_2019_PUBLIC
      - NHANES_2015_2016_MORT_2019_PUBLIC
      - NHANES_2017_2018_MORT_2019_PUBLIC
    positions: {SEQN: [1, 6], MORTSTAT: [16, 16], UCOD_LEADING: [17, 19], PERMTH_EXM: [46, 48]}

weight: {sql: exam_weight * share_of_years}
cluster: SDMVPSU
stratum: SDMVSTRA

helpers:
  share_of_years: # Each cycle's weights add up to the nation. With this, those of all the cycles together do.
    sql: (case when SDDSRVYR = 66 then 3.2 else 2 end) / years_pooled
  fasting_weight: {sql: "nullif(fasting_lipids.weight, 0) * share_of_years"}
  answered_on_drugs: {table: prescriptions, where: "takes_any in (1, 2)", take: any}
  lists_a_statin: {table: prescriptions, where: drugs.RXDDRUG like '%VASTATIN%', take: any}
  urine_root: {sql: sqrt(urine.URXUCR)}
  urine_creatinine: # CDC's equations put the assay of 2001-2006 on the scale of the later one.
    sql: >-
      case when SDDSRVYR >= 5 then urine.URXUCR
      when urine.URXUCR < 75 then pow(1.02 * urine_root - 0.36, 2)
      when urine.URXUCR < 250 then pow(1.05 * urine_root - 0.74, 2)
      else pow(1.01 * urine_root - 0.1, 2) end

on_demand: [age_top_coded, dbp, triglycerides, ldl, fasting_glucose, diabetes_treatment, heart_death, death]
variables:
  cycle:
    from: SDDSRVYR
    map: {2: 2001, 3: 2003, 4: 2005, 5: 2007, 6: 2009, 7: 2011, 8: 2013, 9: 2015, 10: 2017, 66: 2017}
    type: category
  age: RIDAGEYR # Everyone older is recorded as 85 until 2006, and as 80 from 2007.
  age_top_coded: {sql: "age >= case when SDDSRVYR >= 5 then 80 else 85 end"}
  sex: {from: RIAGENDR, map: {1: male, 2: female}}
  race: # Until 2010, Asian people are among the others.
    from: origin
    map: {1: hispanic, 2: hispanic, 3: white, 4: black, 5: other, 6: asian, 7: other}
  education:
    from: DMDEDUC2
    missing: *no_answer
    map: {1: less_than_high_school, 2: less_than_high_school, 3: high_school, 4: some_college, 5: college}
  general_health: {from: health.HUQ010, map: {1: excellent, 2: very_good, 3: good, 4: fair, 5: poor}}
  sbp: {mean: [pressure.BPXSY1, pressure.BPXSY2, pressure.BPXSY3, pressure.BPXSY4]}
  dbp: {mean: [pressure.BPXDI1, pressure.BPXDI2, pressure.BPXDI3, pressure.BPXDI4], missing: 0}
  bp_treatment: # Not asked of those never told of high pressure, or never told to take a drug for it.
    sql: case when treatment.BPQ020 = 2 or treatment.BPQ040A = 2 then false else treatment.BPQ050A = 1 end
  total_cholesterol: cholesterol.LBXTC
  hdl: lipoprotein.hdl
  triglycerides: fasting_lipids.LBXTR
  ldl: # By Sampson's equation (JAMA Cardiol 2020), which holds up to triglycerides of 800.
    sql: >-
      case when triglycerides <= 800 then total_cholesterol / 0.948 - hdl / 0.971 - 9.44
      - triglycerides / 8.56 - triglycerides * (total_cholesterol - hdl) / 2140 + pow(triglycerides, 2) / 16100 end
    missing_outside: [0, 900]
  statin: {sql: case when answered_on_drugs then lists_a_statin end}
  smoker: # Not asked of those who had smoked under 100 cigarettes.
    sql: case when smoking.SMQ020 = 2 then false else smoking.SMQ040 in (1, 2) end
  diabetes: {from: glucose.DIQ010, map: {1: yes, 2: no, 3: no}} # 3 is borderline.
  diabetes_treatment: {sql: "1 in (glucose.DIQ050, glucose.takes_pills)", if_missing: no} # Insulin or pills.
  fasting_glucose: # In mg/dL. CDC's equation puts 2011-2014 on the scale of the later analyser.
    sql: case when SDDSRVYR < 9 then 1.023 * fasting_plasma.LBXGLU - 0.5108 else fasting_plasma.LBXGLU end
  bmi: body.BMXBMI
  creatinine: # With CDC's correction for 2005. Values from the new analyser of 2017 are left as measured.
    sql: case when cycle = '2005' then 0.978 * chemistry.creatinine - 0.016 else chemistry.creatinine end
  egfr: {formula: ckd_epi_2021}
  uacr: {sql: 100 * urine.URXUMA / urine_creatinine, plausible: [0, 100000]} # CDC gives one of 92,500 in 2011-2012.
  hba1c: hemoglobin.LBXGH
  family_history:
    sql: conditions.relative_had_mi = 1
    caution: >-
      In NHANES, family history means a relative with a heart attack or angina before 50, with grandparents until 2004.
      The MESA equations mean a heart attack at any age, which is far commoner, so they will give too low a risk.
  prior_mi: {sql: conditions.MCQ160E = 1}
  prior_stroke: {sql: conditions.MCQ160F = 1}
  prior_cvd: # Reported heart failure, coronary disease, infarction or stroke; angina alone does not count.
    sql: "1 in (conditions.MCQ160B, conditions.MCQ160C, conditions.MCQ160E, conditions.MCQ160F)"
    if_missing: no

outcomes:
  cvd_death: # Unknown for the few whom NCHS could not link. A death with no cause competes.
    label: Cardiovascular death
    time: mortality.PERMTH_EXM
    unit: months
    status: # Cause 1 is heart disease and 5 is cerebrovascular disease.
      sql: >-
        case when mortality.MORTSTAT = 0 then 'alive' when mortality.UCOD_LEADING in (1, 5) then 'cardiovascular'
        when mortality.MORTSTAT = 1 then 'other' end
    event: cardiovascular
    competing: other
    censored: alive
  heart_death:
    label: Death from heart disease
    time: mortality.PERMTH_EXM
    unit: months
    status:
      sql: >-
        case when mortality.MORTSTAT = 0 then 'alive' when mortality.UCOD_LEADING = 1 then 'heart'
        when mortality.MORTSTAT = 1 then 'other' end
    event: heart
    competing: other
    censored: alive
  death: {label: Death, time: mortality.PERMTH_EXM, unit: months, status: mortality.MORTSTAT}
