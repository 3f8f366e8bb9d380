# A simulated Framingham Offspring cohort at exams 3, 6 and 8, in dbGaP's layout. Days count from exam 1.
# Margins are those of Hong 2023, Table 2; what that table lacks, and every effect, is a round guess.
seed: 1971
people: 5435
stages:
  - variables:
      offspring: person <= 5135   # The rest are the original cohort, which shares some tables.
      consent: {levels: [c1, c2], counts: [93, 7]}
      male: {share: 0.48}
      age_at_3: {quantiles: [22, 34, 38.5, 42, 44.7, 47.5, 50.7, 54.2, 58, 62, 72], digits: 1}
      day_of_3: {quantiles: [4000, 4400, 4550, 4700, 5300]}
      next_day: day_of_3
      education: {score: 0.2 * male - 0.025 * age_at_3, levels: [1, 2, 3, 4], counts: [7.2, 32.6, 26.8, 33.4]}
      missed_exam_2: {score: -0.017 * age_at_3, share: 0.139}
      early_day: {quantiles: [-1500, 3900]}
      early_event: {score: 0.05 * age_at_3, levels: [none, tia, stroke], counts: [5380, 20, 35]}
      stroke_day: case when early_event = 'stroke' then early_day end
      tia_day: case when early_event = 'tia' then early_day end
      stroke_code: {levels: [11, 13, 14, 15, 16, 17], counts: [58, 24, 10, 4, 2, 2]}
      death_code: {levels: [21, 23, 26, 27, 28, 29], counts: [8, 8, 6, 38, 34, 6]}
      died_early: {score: 0.04 * age_at_3, share: 0.04}
      death_day: case when died_early then 3950 end
      mi_day: null::double
      cvd_day: null::double
      left_day: null::double

  - exams: [3, 6, 8]
    among: eligible
    variables:
      day: next_day
      age: floor(age_at_3 + (day - day_of_3) / 365.25 + 0.5)
      alive: death_day is null
      leaves: {among: offspring and alive, count: {3: 0, 6: 0, 8: 10}}   # No contact after the exam day.
      qualifies: offspring and alive and age >= 45 and stroke_day is null and tia_day is null and not leaves
      comes:
        among: qualifies
        by: concat(exam, case when male then ' men' else ' women' end)
        count: {3 men: 1123, 3 women: 1171, 6 men: 1447, 6 women: 1671, 8 men: 1280, 8 women: 1563}
      attended: offspring and alive and comes
      eligible: attended and qualifies
      left_day: case when attended and leaves then day end

      bmi: {score: 0.3 * male - 0.1 * education, limits: [15, 60], digits: 1,
            quartiles: {3: [23.8, 26.3, 29.2], 6: [24.4, 27.2, 30.5], 8: [24.5, 27.6, 31.0]}}
      smoker: {score: -0.02 * age - 0.2 * education, count: {3: 605, 6: 455, 8: 248}, known: {3: 2293, 6: 3118, 8: 2839}}
      diabetes: {score: 0.025 * age + 0.08 * bmi + 0.2 * male,
                 count: {3: 125, 6: 319, 8: 377}, known: {3: 2221, 6: 3084, 8: 2754}}
      sbp: {score: 0.04 * age + 0.05 * bmi + 0.3 * diabetes, limits: [80, 240],
            quartiles: {3: [117, 127, 139], 6: [116, 127, 139], 8: [116, 127, 139]}, known: {3: 2294, 6: 3116, 8: 2839}}
      bp_treatment: {score: 0.03 * age + 0.015 * sbp + 0.04 * bmi + 0.5 * diabetes,
                     count: {3: 536, 6: 902, 8: 1374}, known: {3: 2291, 6: 3107, 8: 2840}}
      hdl: {score: -0.9 * male - 0.06 * bmi - 0.3 * diabetes - 0.2 * smoker, limits: [12, 138],
            quartiles: {3: [40, 48, 60], 6: [40, 49, 61], 8: [44, 55, 68]}, known: {3: 2212, 6: 3070, 8: 2737}}
      cholesterol: {score: -0.2 * male + 0.01 * hdl, limits: [80, 500],
                    quartiles: {3: [195, 220, 245], 6: [181, 204, 231], 8: [161, 185, 211]}, known: {3: 2222, 6: 3079, 8: 2744}}
      creatinine: {score: male + 0.02 * age, digits: 2, known: {6: 3050, 8: 2740},
                   quartiles: {6: [1.02, 1.14, 1.28], 8: [0.75, 0.87, 1.02]}}
      vascular: 0.035 * age + 0.4 * male + 0.4 * diabetes + 0.3 * smoker + 0.3 * bp_treatment - 0.01 * hdl
      prior_mi: {score: vascular + 100 * (mi_day is not null)::int, count: {3: 94, 6: 140, 8: 159}}
      prior_cvd: {score: vascular + 100 * (prior_mi or cvd_day is not null)::int, count: {3: 199, 6: 316, 8: 374}}
      days_ago: {quantiles: [0, 2000]}
      mi_day: coalesce(mi_day, case when attended and prior_mi then day - days_ago end)
      cvd_day: coalesce(cvd_day, case when attended and prior_cvd and not prior_mi then day - days_ago end)
      fibrillation: {score: 0.04 * age + 0.2 * male + 0.4 * prior_cvd,
                     count: {3: 10, 6: 27, 8: 57}, known: {3: 2290, 6: 3118, 8: 2842}}
      statin: {score: 0.02 * age + 0.6 * diabetes + 0.8 * prior_cvd + 0.4 * bp_treatment, share: {3: 0, 6: 0.11, 8: 0.4}}
      other_lipid_drug: {score: -0.02 * hdl, share: {3: 0.01, 6: 0.03, 8: 0.08}}
      health:
        score: 0.03 * bmi + 0.3 * smoker + 0.5 * diabetes + 0.3 * bp_treatment + 0.5 * prior_cvd - 0.2 * education
        levels: [1, 2, 3, 4, 5]
        counts: {3: [36, 0, 55, 8, 1], 6: [1118, 0, 1712, 242, 17], 8: [520, 1193, 900, 158, 16]}
        known: {6: 3089, 8: 2787}

      days_to_next:   # To the next exam or, from the last, to the last contact.
        quantiles:
          3: [3300, 3830, 4000, 4090, 4110, 4135, 4175, 4280, 4700]
          6: [2600, 3140, 3260, 3380, 3460, 3570, 3700, 3850, 4300]
          8: [2300, 4200, 4390, 4470, 4550, 4640, 4720, 4830, 5100]
      next_day: day + days_to_next
      to_death:
        score: 0.09 * age + 0.4 * male + 0.7 * smoker + 0.5 * diabetes + 0.5 * prior_cvd + 0.2 * health
        events: {3: 240, 6: 370, 8: 560}
        within: days_to_next
        shape: 1.4
      days_alive: case when alive and left_day is null then least(to_death, days_to_next) else 0 end
      stroke_hazard: >-
        0.06 * age + 0.2 * male + 0.015 * sbp + 0.25 * bp_treatment + 0.5 * smoker + 0.5 * diabetes
        + 0.5 * fibrillation + 0.3 * prior_cvd + 0.1 * health - 0.05 * education - 0.003 * hdl
      # Of exam 6's 81 strokes, the rest come after exam 8 fell due, in people who missed it.
      to_stroke: {score: stroke_hazard, events: {3: 37, 6: 78, 8: 115}, within: "least(days_alive - 1, 3651)", shape: 1.2}
      to_tia: {score: stroke_hazard, events: {3: 15, 6: 30, 8: 35}, within: days_alive - 1}
      fatal: {score: 0.03 * age, share: 0.12}
      tia_day: coalesce(tia_day, case when to_tia < days_alive then day + to_tia end)
      stroke_day: coalesce(stroke_day, case when to_stroke < days_alive then day + to_stroke end)
      death_day: >-
        case when not alive or left_day is not null then death_day when fatal and stroke_day > day then stroke_day + 1
        when to_death <= days_to_next then day + to_death end

  - variables:
      idtype: offspring::int
      end_day: coalesce(death_day, left_day, next_day)
      death_code: case when death_day = stroke_day + 1 then 25 when death_day is not null then death_code end
      first_cvd_day: least(mi_day, cvd_day, stroke_day, tia_day)

identifier: {dbGaP_Subject_ID: 100000 + person, shareid: person}
dbgap:
  study: phs000007.v32.p13
  consent:
    c1: {label: HMB-IRB-MDS, where: consent = 'c1'}
    c2: {label: HMB-IRB-NPU-MDS, where: consent = 'c2'}
tables:
  pht006027.v3.vr_wkthru_ex09_1_1001s:
    where: offspring
    columns: {
      IDTYPE: idtype, SEX: 2 - male,
      DATE3: day_3, DATE6: day_6, DATE8: day_8, AGE3: age_3, AGE6: age_6, AGE8: age_8,
      BMI3: bmi_3, BMI6: bmi_6, BMI8: bmi_8, CREAT6: creatinine_6, CREAT8: creatinine_8,
      CURRSMK3: smoker_3, CURRSMK6: smoker_6, CURRSMK8: smoker_8, HDL3: hdl_3, HDL6: hdl_6, HDL8: hdl_8,
      SBP3: sbp_3, SBP6: sbp_6, SBP8: sbp_8, TC3: cholesterol_3, TC6: cholesterol_6, TC8: cholesterol_8,
      HRX3: bp_treatment_3, HRX6: bp_treatment_6, HRX8: bp_treatment_8, LIPRX8: statin_8 or other_lipid_drug_8}
  pht003099.v7.vr_dates_2019_a_1175s:
    columns: {idtype: idtype, sex: 2 - male, date3: day_3, date6: day_6, date8: day_8}
  pht000041.v8.vr_diab_ex09_1_1002s:
    where: offspring
    columns: {IDTYPE: idtype, CURR_DIAB3: diabetes_3, CURR_DIAB6: diabetes_6, CURR_DIAB8: diabetes_8}
  pht000031.v9.ex1_2s:
    where: offspring and not missed_exam_2
    columns:
      IDTYPE: idtype
      B43: case education when 1 then 8 + person % 4 when 2 then 12 when 3 then 13 + person % 3 else 16 + person % 5 end
  pht000032.v8.ex1_3s:
    where: attended_3
    columns: {IDTYPE: idtype, C26: other_lipid_drug_3, C184: sbp_3 + 2, C286: sbp_3 - 2, C302: fibrillation_3}
  pht000035.v10.ex1_6s:
    where: attended_6
    columns:
      IDTYPE: idtype
      F087: case health_6 when 1 then 1 else health_6 - 1 end
      F209: 0
      F210: other_lipid_drug_6
      F211: 0
      F212: case when statin_6 then 1 when person % 90 = 0 then 2 else 0 end
      F213: 0
      F476: sbp_6
      F576: case when person % 50 > 0 then sbp_6 end
      F584: case when fibrillation_6 then 6 when not fibrillation_6 then (person % 40 = 0)::int end
  pht000747.v7.ex1_8s:
    where: attended_8
    columns: {IDTYPE: idtype, H111: sbp_8 + 1, H233: sbp_8 - 1, H309: 6 * fibrillation_8, H702: 1, H703: 0, H714: 5 - health_8}
  pht000828.v7.meds1_8s:
    - {where: bp_treatment_8, columns: {idtype: idtype, atc_cod1: "'C03AA03'", atc_cod2: "''", atc_cod3: "''", atc_cod4: "''"}}
    - {where: statin_8 and person % 20 > 0, columns: {idtype: idtype, atc_cod1: "'C10AA05'"}}
    - {where: statin_8 and person % 20 = 0, columns: {idtype: idtype, atc_cod1: "'C08CA01'", atc_cod2: "'C10AA05'"}}
    - {where: other_lipid_drug_8, columns: {idtype: idtype, atc_cod1: "'C10AB05'"}}
  pht000309.v15.vr_soe_2019_a_1217s:
    - {where: mi_day is not null, columns: {IDTYPE: idtype, EVENT: 1 + person % 5, DATE: mi_day}}
    - where: cvd_day is not null
      columns: {IDTYPE: idtype, EVENT: case person % 5 when 0 then 30 when 1 then 41 else 6 end, DATE: cvd_day}
    - {where: tia_day is not null, columns: {IDTYPE: idtype, EVENT: 12, DATE: tia_day}}
    - {where: stroke_day <= 0, columns: {IDTYPE: idtype, EVENT: 10, DATE: 0}}
    - {where: stroke_day > 0, columns: {IDTYPE: idtype, EVENT: stroke_code, DATE: stroke_day}}
    - {where: death_day is not null, columns: {IDTYPE: idtype, EVENT: death_code, DATE: death_day}}
  pht003316.v9.vr_survcvd_2018_a_1267s:
    columns: {idtype: idtype, cvd: first_cvd_day is not null, cvddate: "coalesce(first_cvd_day, end_day)"}
  pht003317.v9.vr_survdth_2018_a_1268s:
    columns: {IDTYPE: idtype, DATEDTH: death_day, LASTCON: end_day, CHDDEATH: death_code <= 24, CVDDEATH: death_code <= 26}
  pht006023.v4.vr_svstk_2018_a_1269s:
    columns: {idtype: idtype, stroke: stroke_day is not null, strokedate: "coalesce(stroke_day, end_day)"}
  pht006024.v4.vr_svstktia_2018_a_1270s:
    columns: {idtype: idtype, stroke_tia: "least(stroke_day, tia_day) is not null",
              stroketiadate: "least(stroke_day, tia_day, end_day)"}
