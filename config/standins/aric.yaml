# A simulated ARIC cohort at visits 1 and 4, in dbGaP's layout. Days count from visit 1.
# Margins are those of Hong 2023, Tables 2 and 3; what they lack, and every effect, is a round guess.
seed: 1987
people: 14440
stages:
  - variables:
      entry: {levels: [eligible, aged_44, other_race, no_follow_up, tia, stroke], counts: [13484, 60, 42, 14, 560, 280]}
      race_and_sex:
        among: entry = 'eligible'
        levels: [Black women, Black men, White women, White men]
        counts: [2070, 1375, 5138, 4901]
      black: starts_with(race_and_sex, 'Black')
      male: ends_with(race_and_sex, ' men')
      usual_age: {score: 0.1 * male - 0.15 * black, among: entry = 'eligible', quantiles: [44.51, 49.2, 54, 59, 64.8], digits: 2}
      age_at_1: case when entry = 'aged_44' then 44 else usual_age end
      education: {score: -0.6 * black - 0.03 * age_at_1, among: entry = 'eligible',
                  levels: [1, 2, 3, 4], counts: [3217, 4420, 3073, 2750], known: 13460}
      next_day: 0
      left_day: case when entry = 'no_follow_up' then 0 end
      stroke_day: null::double
      death_day: null::double
      prior_mi: 0
      prior_cvd: 0
      fibrillation: 0

  - exams: [1, 4]
    among: eligible
    variables:
      day: next_day
      age: floor(age_at_1 + day / 365.25 + 0.5)
      alive: death_day is null
      had_tia: {among: everyone, score: 0.03 * age, share: {1: 0, 4: 0.03}}
      qualifies: entry in ('eligible', 'aged_44') and age >= 45 and alive and stroke_day is null and not had_tia
      comes:
        score: 0.22 * education + 0.03 * age
        among: qualifies and exam = '4'
        by: race_and_sex
        count: {Black women: 1224, Black men: 758, White women: 3937, White men: 3610}
      attended: exam = '1' or (alive and left_day is null and comes)
      eligible: attended and qualifies

      bmi: {score: 0.4 * black - 0.1 * education, limits: [15, 65], digits: 1,
            quartiles: {1: [24.0, 26.9, 30.4], 4: [24.9, 28.0, 31.7]}, known: {1: 13470, 4: 9510}}
      smoker: {score: -0.02 * age - 0.2 * education, count: {1: 3578, 4: 1414}, known: {1: 13469, 4: 9442}}
      diabetes: {score: 0.025 * age + 0.08 * bmi + 0.2 * male + 0.3 * black,
                 count: {1: 1632, 4: 1596}, known: {1: 13366, 4: 9412}}
      sbp: {score: 0.04 * age + 0.05 * bmi + 0.3 * diabetes + 0.4 * black, limits: [70, 245],
            quartiles: {1: [108, 119, 132], 4: [114, 125, 139]}, known: {1: 13471, 4: 9517}}
      bp_treatment: {score: 0.03 * age + 0.015 * sbp + 0.04 * bmi + 0.5 * diabetes + 0.3 * black,
                     count: {1: 3391, 4: 3427}, known: {1: 13407, 4: 9472}}
      hdl: {score: -0.9 * male - 0.06 * bmi - 0.3 * diabetes - 0.2 * smoker + 0.4 * black, limits: [12, 138],
            quartiles: {1: [39, 48, 61], 4: [38, 47, 59]}, known: {1: 13270, 4: 9446}}
      cholesterol: {score: -0.2 * male + 0.01 * hdl, limits: [80, 500],
                    quartiles: {1: [187, 213, 240], 4: [176, 198, 223]}, known: {1: 13278, 4: 9452}}
      creatinine: {score: male + 0.02 * age + 0.3 * black, digits: 1,
                   quartiles: {1: [1.0, 1.1, 1.22], 4: [0.6, 0.7, 0.85]}, known: {1: 13380, 4: 9450}}
      vascular: 0.035 * age + 0.4 * male + 0.4 * diabetes + 0.3 * smoker + 0.3 * bp_treatment - 0.01 * hdl
      prior_mi: {score: vascular + 100 * prior_mi, count: {1: 533, 4: 727}}
      prior_cvd: {score: vascular + 100 * (prior_mi or prior_cvd)::int, count: {1: 1665, 4: 1699}}
      fibrillation: {score: 0.04 * age + 0.2 * male + 0.4 * prior_cvd + 100 * fibrillation, count: {1: 19, 4: 230}}
      statin: {score: 0.02 * age + 0.6 * diabetes + 0.8 * prior_cvd + 0.4 * bp_treatment, share: {1: 0.005, 4: 0.11}}
      lipid_treatment: {score: 100 * statin, share: {1: 0.03, 4: 0.14}, known: {1: 13380, 4: 9480}}
      health:
        score: 0.03 * bmi + 0.3 * smoker + 0.5 * diabetes + 0.3 * bp_treatment + 0.5 * prior_cvd - 0.2 * education + 0.3 * black
        levels: [1, 3, 4, 5]
        counts: [4518, 6335, 2196, 427]
        known: {1: 13476}

      days_to_next:   # To visit 4 or, from it, to the end of 2016.
        quantiles: {1: [2900, 3215, 3235, 3245, 3255, 3265, 3280, 3295, 3320, 3360, 3700], 4: [6550, 6800, 7000, 7250, 7600]}
      next_day: day + days_to_next
      to_death:
        score: 0.09 * age + 0.4 * male + 0.7 * smoker + 0.5 * diabetes + 0.5 * prior_cvd + 0.2 * health
        events: {1: 1050, 4: 3330}
        within: days_to_next
        shape: 1.5
      days_alive: case when alive and left_day is null then least(to_death, days_to_next) else 0 end
      # Of visit 1's 358 strokes, the rest come after visit 4 fell due, in people who missed it.
      to_stroke:
        score: >-
          0.06 * age + 0.2 * male + 0.3 * black + 0.015 * sbp + 0.25 * bp_treatment + 0.5 * smoker + 0.5 * diabetes
          + 0.5 * fibrillation + 0.3 * prior_cvd + 0.1 * health - 0.05 * education - 0.003 * hdl
        events: {1: 351, 4: 369}
        within: least(days_alive - 1, 3651)
        shape: 1.2
      fatal: {score: 0.03 * age, share: 0.12}
      stroke_day: coalesce(stroke_day, case when to_stroke < days_alive then day + to_stroke end)
      death_day: >-
        case when not alive or left_day is not null then death_day when fatal and stroke_day > day then stroke_day + 1
        when to_death <= days_to_next then day + to_death end

  - variables:
      end_day: coalesce(death_day, left_day, next_day)
      kind: {levels: [ischaemic, brain_bleed, subarachnoid, possible], counts: [86, 9, 4, 1]}
      stroke_type: case when stroke_day is not null then kind else 'none' end
      history_unknown: {share: 0.21}
      # Only survivors who came to visit 5 answered its question on general health.
      at_visit_5: {score: 100 * (end_day > 8700)::int - 0.03 * age, among: eligible, count: 4488}
      health_at_5: {score: 0.5 * health, among: eligible and at_visit_5, levels: [1, 2, 3, 4, 5], counts: [783, 1685, 1521, 446, 53]}
      mi_day: case when attended and prior_mi and not prior_mi_1 then ceil(day / 2) end
      fibrillation_day: case when attended and fibrillation and not fibrillation_1 then ceil(day / 2) end

identifier: {dbGaP_Subject_ID: 200000 + person, SUBJECT_ID: "concat('A', (100000 + person)::int)"}
dbgap:
  study: phs000280.v7.p1
  consent:
    c1: {label: HMB-IRB, where: everyone}
tables:
  pht004063.v2.DERIVE13:
    columns:
      V1AGE01: age_1
      GENDER: case when male then 'M' else 'F' end
      RACEGRP: case when entry = 'other_race' then substr('AI', (1 + person % 2)::int, 1) when black then 'B' else 'W' end
      CURSMK01: smoker_1
      DIABTS03: diabetes_1
      HDL01: hdl_1
      HYPTMD01: bp_treatment_1
      MDDXMI02: prior_mi_1 and person % 5 > 0
      HXOFMI02: case when prior_mi_1 or person % 100 > 0 then prior_mi_1 end
      PRVCHD05: prior_mi_1 or (prior_cvd_1 and person % 4 = 0)
      SYMCHD03: prior_cvd_1 and person % 4 = 1
      ROSEIC03: prior_cvd_1 and person % 8 = 2
      PREVHF01: prior_cvd_1 and person % 8 in (3, 6, 7)
      RANGNA01: case when prior_cvd_1 and person % 3 = 0 then 1 else 4 end
      BMI01: bmi_1
      STATINCODE01: statin_1
      CHOLMDCODE01: lipid_treatment_1
    missing_as: {T: [CURSMK01, DIABTS03, HYPTMD01, HXOFMI02, CHOLMDCODE01]}
  pht004111.v2.HOM:
    columns:
      HOM09: substr('E-GFP', health_1::int, 1)
      HOM54: case education when 1 then 6 + person % 6 when 2 then 12 + person % 2 when 3 then 14 + person % 6 when 4 then 20 + person % 2 end
    missing_as: {A: HOM54}
  pht004192.v2.SBPA02: {columns: {SBPA21: sbp_1}, missing_as: {A: SBPA21}}
  pht004121.v2.LIPA: {columns: {LIPA01: cholesterol_1}, missing_as: {A: LIPA01}}
  pht004051.v2.CHMA: {columns: {CHMA09: creatinine_1}, missing_as: {A: CHMA09}}
  pht004037.v3.ATRFIB11: {where: fibrillation_1 or person % 70 > 0, columns: {AF: fibrillation_1}}
  pht004197.v2.STROKE01:
    columns:
      STROKE01: case when entry = 'stroke' then 'Y' when history_unknown then 'M' else 'N' end
      TIA01: case when entry = 'tia' then 'Y' when history_unknown then 'M' else 'N' end
  pht004065.v2.DERIVE47:
    where: attended_4
    columns:
      V4DAYS: day_4
      V4AGE41: age_4
      GENDER: case when male then 'M' else 'F' end
      CURSMK41: smoker_4
      DIABTS42: diabetes_4
      HYPTMD41: bp_treatment_4
      MDDXMI41: prior_mi_1
      HXOFMI41: prior_mi_1 or (prior_mi_4 and person % 3 > 0)
      PRVCHD43: prior_mi_4 or (prior_cvd_4 and not prior_cvd_1 and person % 2 = 0)
      BMI41: bmi_4
      STATINCODE41: statin_4
      CHOLMDCODE41: lipid_treatment_4
    missing_as: {T: [CURSMK41, DIABTS42, HYPTMD41, CHOLMDCODE41]}
  pht004195.v2.SBPD04_02: {where: attended_4, columns: {SBPD19: sbp_4}, missing_as: {A: SBPD19}}
  pht004124.v2.LIPD04:
    where: attended_4
    columns: {LIPD1A: cholesterol_4, LIPD3A: hdl_4, LIPD6A: creatinine_4}
    missing_as: {A: [LIPD1A, LIPD3A]}
  pht004040.v3.ATRFIB41: {where: attended_4, columns: {AF: fibrillation_1 or (fibrillation_4 and person % 3 = 0)}}
  pht004200.v2.STROKE41:
    where: attended_4
    columns: {STROKE41: "'N'", TIA41: case when had_tia_4 then 'Y' when person % 60 = 0 then 'U' else 'N' end}
  pht004106.v2.HHXD04:
    where: attended_4
    columns: {HHXD1: case when prior_cvd_4 and not prior_cvd_1 and person % 2 = 1 then 'Y' else 'N' end}
  pht006481.v1.SFE: {where: attended_4 and at_visit_5, columns: {SFE1: health_at_5}}
  pht006442.v1.INCAFPS11:
    columns: {AFINCBY11: fibrillation_day is not null, FT11AFINC: "least(fibrillation_day, end_day, 8400)"}
  pht006443.v4.INCPS16:
    columns:
      INDPP16: stroke_type <> 'none'
      FTDPP16: coalesce(stroke_day, end_day)
      INDP16: stroke_type not in ('none', 'possible')
      FT16DP: case when stroke_type in ('none', 'possible') then end_day else stroke_day end
      INISC16: stroke_type = 'ischaemic'
      FTISC16: case when stroke_type = 'ischaemic' then stroke_day else end_day end
      INHEM16: stroke_type = 'brain_bleed'
      FTHEM16: case when stroke_type = 'brain_bleed' then stroke_day else end_day end
      INCHM16: stroke_type in ('brain_bleed', 'subarachnoid')
      FT16CHM: case when stroke_type in ('brain_bleed', 'subarachnoid') then stroke_day else end_day end
      MI16: mi_day is not null
      FUMI16: coalesce(mi_day, end_day)
      INC16: mi_day is not null
      FUINC16: coalesce(mi_day, end_day)
      INCHF16: 0
      C7_FUTIMEHF: end_day
      DEAD16: death_day is not null
      FUDTH16: end_day
