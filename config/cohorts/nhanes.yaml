# NHANES 2001-2010 with the 2019 public-use linked mortality files, from CDC's National Center for Health
# Statistics, which does not endorse this product. Suffixes B to F are the five cycles.
# Unless a map says otherwise, 1 is yes, 2 no, 7 refused and 9 don't know.
label: NHANES 2001-2010
download: nhanes
id: SEQN
partial: true
encoding: windows-1252

tables:
  demographics: # The weights describe those who were examined, and the questions below start at 20.
    find: [DEMO_B, DEMO_C, DEMO_D, DEMO_E, DEMO_F]
    keep: RIDSTATR = 2 and RIDAGEYR >= 20
  health: {find: [HUQ_B, HUQ_C, HUQ_D, HUQ_E, HUQ_F], missing: &no_answer [7, 9]}
  pressure: {find: [BPX_B, BPX_C, BPX_D, BPX_E, BPX_F]}
  treatment: {find: [BPQ_B, BPQ_C, BPQ_D, BPQ_E, BPQ_F], missing: *no_answer}
  cholesterol: {find: [L13_B, L13_C, TCHOL_D, TCHOL_E, TCHOL_F]}
  lipoprotein: {find: [L13_B, L13_C, HDL_D, HDL_E, HDL_F], columns: {hdl: [LBDHDL, LBXHDD, LBDHDD]}}
  glucose: {find: [DIQ_B, DIQ_C, DIQ_D, DIQ_E, DIQ_F], missing: *no_answer}
  smoking: {find: [SMQ_B, SMQ_C, SMQ_D, SMQ_E, SMQ_F], missing: *no_answer}
  body: {find: [BMX_B, BMX_C, BMX_D, BMX_E, BMX_F]}
  chemistry: {find: [L40_B, L40_C, BIOPRO_D, BIOPRO_E, BIOPRO_F], columns: {creatinine: [LBDSCR, LBXSCR]}}
  hemoglobin: {find: [L10_B, L10_C, GHB_D, GHB_E, GHB_F]}
  urine: {find: [L16_B, L16_C, ALB_CR_D, ALB_CR_E, ALB_CR_F]}
  conditions:
    find: [MCQ_B, MCQ_C, MCQ_D, MCQ_E, MCQ_F]
    columns: {relative_had_mi: [MCQ250G, MCQ300A]}
    missing: *no_answer
  prescriptions:
    find: [RXQ_RX_B, RXQ_RX_C, RXQ_RX_D, RXQ_RX_E, RXQ_RX_F]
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
    positions: {SEQN: [1, 6], MORTSTAT: [16, 16], UCOD_LEADING: [17, 19], PERMTH_EXM: [46, 48]}

weight: WTMEC2YR
cluster: SDMVPSU
stratum: SDMVSTRA

helpers:
  answered_on_drugs: {table: prescriptions, where: "takes_any in (1, 2)", take: any}
  lists_a_statin: {table: prescriptions, where: drugs.RXDDRUG like '%VASTATIN%', take: any}
  urine_root: {sql: sqrt(urine.URXUCR)}
  urine_creatinine: # CDC's equations put the assay of 2001-2006 on the scale of the later one.
    sql: >-
      case when cycle in ('2007', '2009') then urine.URXUCR
      when urine.URXUCR < 75 then pow(1.02 * urine_root - 0.36, 2)
      when urine.URXUCR < 250 then pow(1.05 * urine_root - 0.74, 2)
      else pow(1.01 * urine_root - 0.1, 2) end

on_demand: [age_top_coded]
variables:
  cycle: {from: SDDSRVYR, map: {2: 2001, 3: 2003, 4: 2005, 5: 2007, 6: 2009}, type: category}
  age: RIDAGEYR # Everyone older is recorded as 85 until 2006, and as 80 from 2007.
  age_top_coded: {sql: "age >= case when cycle in ('2007', '2009') then 80 else 85 end"}
  sex: {from: RIAGENDR, map: {1: male, 2: female}}
  race: {from: RIDRETH1, map: {1: hispanic, 2: hispanic, 3: white, 4: black, 5: other}}
  education:
    from: DMDEDUC2
    missing: *no_answer
    map: {1: less_than_high_school, 2: less_than_high_school, 3: high_school, 4: some_college, 5: college}
  general_health: {from: health.HUQ010, map: {1: excellent, 2: very_good, 3: good, 4: fair, 5: poor}}
  sbp: {mean: [pressure.BPXSY1, pressure.BPXSY2, pressure.BPXSY3, pressure.BPXSY4]}
  bp_treatment: # Not asked of those never told of high pressure, or never told to take a drug for it.
    sql: case when treatment.BPQ020 = 2 or treatment.BPQ040A = 2 then false else treatment.BPQ050A = 1 end
  total_cholesterol: cholesterol.LBXTC
  hdl: lipoprotein.hdl
  statin: {sql: case when answered_on_drugs then lists_a_statin end}
  smoker: # Not asked of those who had smoked under 100 cigarettes.
    sql: case when smoking.SMQ020 = 2 then false else smoking.SMQ040 in (1, 2) end
  diabetes: {from: glucose.DIQ010, map: {1: yes, 2: no, 3: no}} # 3 is borderline.
  bmi: body.BMXBMI
  creatinine: # With CDC's correction for 2005.
    sql: case when cycle = '2005' then 0.978 * chemistry.creatinine - 0.016 else chemistry.creatinine end
  egfr: {formula: ckd_epi_2021}
  uacr: {sql: 100 * urine.URXUMA / urine_creatinine}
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
