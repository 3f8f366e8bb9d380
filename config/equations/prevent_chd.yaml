# With no optional input this is the base model, with one it is that input's model, and with more it is the
# full model. The numbers come from two MIT-licensed packages, not from the AHA's own code.
format: 1
label: PREVENT coronary disease
citation: Khan SS et al. Circulation 2024;149:430. doi:10.1161/CIRCULATIONAHA.123.067626
outcome: First myocardial infarction or coronary death
horizon: 10
verification: >-
  High. Every coefficient agrees between the R packages preventr and PooledCohort, whose worked examples
  match.
inputs:
  age: {range: [30, 79]}
  sex: {}
  total_cholesterol: {range: [130, 320]}
  hdl: {range: [20, 100]}
  sbp: {range: [90, 200]}
  bp_treatment: {}
  statin: {}
  smoker: {}
  diabetes: {}
  egfr: {range: [15, 140]}
  uacr: {range: [0.1, 25000], optional: true}
  hba1c: {range: [3, 15], optional: true}
  sdi: {range: [1, 10], optional: true}
formula:
  where: coalesce(hdl < total_cholesterol, true)
  form: strata
  define:
    age_c: (age - 55) / 10
    non_hdl_c: (total_cholesterol - hdl) * 0.02586 - 3.5
    hdl_c: (hdl * 0.02586 - 1.3) / 0.3
    sbp_low: (least(sbp, 110) - 110) / 20
    sbp_high: (greatest(sbp, 110) - 130) / 20
    egfr_low: (60 - least(egfr, 60)) / 15
    egfr_high: (90 - greatest(egfr, 60)) / 15
    hba1c_c: coalesce(hba1c - 5.3, 0)
    ln_uacr: case when uacr is null then 0 else ln(uacr) end
    sdi_4_to_6: coalesce(sdi >= 4 and sdi < 7, false)
    sdi_7_to_10: coalesce(sdi >= 7, false)
    extras: (uacr is not null)::int + (hba1c is not null)::int + (sdi is not null)::int
  strata:
    - where: sex = 'female' and extras = 0
      form: logistic
      intercept: -4.608751
      coefficients:
        age_c: 0.7587146
        non_hdl_c: 0.1810949
        hdl_c: -0.2014507
        sbp_low: -0.0881827
        sbp_high: 0.3547731
        diabetes: 0.9045358
        smoker: 0.5410917
        egfr_low: 0.5198725
        egfr_high: 0.0325935
        bp_treatment: 0.2010642
        statin: -0.036195
        bp_treatment * sbp_high: -0.0891238
        statin * non_hdl_c: 0.0750716
        age_c * non_hdl_c: -0.0683256
        age_c * hdl_c: 0.0484755
        age_c * sbp_high: -0.0898086
        age_c * diabetes: -0.2569041
        age_c * smoker: -0.0786607
        age_c * egfr_low: -0.1597513
    - where: sex = 'male' and extras = 0
      form: logistic
      intercept: -4.156753
      coefficients:
        age_c: 0.7423283
        non_hdl_c: 0.2572109
        hdl_c: -0.1820374
        sbp_low: -0.3174515
        sbp_high: 0.312778
        diabetes: 0.7485249
        smoker: 0.3912047
        egfr_low: 0.376487
        egfr_high: 0.0193687
        bp_treatment: 0.1588199
        statin: -0.0494555
        bp_treatment * sbp_high: -0.0577851
        statin * non_hdl_c: 0.0809765
        age_c * non_hdl_c: -0.0517872
        age_c * hdl_c: 0.0489033
        age_c * sbp_high: -0.0850404
        age_c * diabetes: -0.2107552
        age_c * smoker: -0.1206397
        age_c * egfr_low: -0.07795
    - where: sex = 'female' and extras > 1
      form: logistic
      intercept: -5.131505
      coefficients:
        age_c: 0.7544208
        non_hdl_c: 0.1403589
        hdl_c: -0.1954699
        sbp_low: -0.0021814
        sbp_high: 0.3127753
        diabetes: 0.523075
        smoker: 0.4594228
        egfr_low: 0.4173237
        egfr_high: 0.0385169
        bp_treatment: 0.198164
        statin: -0.0557405
        bp_treatment * sbp_high: -0.0940465
        statin * non_hdl_c: 0.0844888
        age_c * non_hdl_c: -0.0630114
        age_c * hdl_c: 0.0473455
        age_c * sbp_high: -0.0801956
        age_c * diabetes: -0.2002523
        age_c * smoker: -0.0484742
        age_c * egfr_low: -0.1455343
        sdi_4_to_6: 0.1651771
        sdi_7_to_10: 0.2276
        sdi is null: 0.1602508
        ln_uacr: 0.1406282
        uacr is null: 0.032372
        hba1c_c * diabetes: 0.1656628
        hba1c_c * (1 - diabetes): 0.1586376
        hba1c is null: 0.0266703
    - where: sex = 'male' and extras > 1
      form: logistic
      intercept: -4.629874
      coefficients:
        age_c: 0.7335852
        non_hdl_c: 0.2403104
        hdl_c: -0.1822238
        sbp_low: -0.414886
        sbp_high: 0.2880084
        diabetes: 0.4937277
        smoker: 0.3326075
        egfr_low: 0.2586836
        egfr_high: 0.0124978
        bp_treatment: 0.1132755
        statin: -0.0823542
        bp_treatment * sbp_high: -0.0718794
        statin * non_hdl_c: 0.0765924
        age_c * non_hdl_c: -0.0489011
        age_c * hdl_c: 0.0531464
        age_c * sbp_high: -0.0813293
        age_c * diabetes: -0.1679294
        age_c * smoker: -0.0927969
        age_c * egfr_low: -0.0677064
        sdi_4_to_6: 0.0705264
        sdi_7_to_10: 0.2306082
        sdi is null: 0.094206
        ln_uacr: 0.1354182
        uacr is null: 0.0759494
        hba1c_c * diabetes: 0.116195
        hba1c_c * (1 - diabetes): 0.0991112
        hba1c is null: 0.0213677
    - where: sex = 'female' and uacr is not null
      form: logistic
      intercept: -4.989932
      coefficients:
        age_c: 0.7614931
        non_hdl_c: 0.1765755
        hdl_c: -0.1996513
        sbp_low: -0.0760767
        sbp_high: 0.3374299
        diabetes: 0.8515443
        smoker: 0.5327847
        egfr_low: 0.4067587
        egfr_high: 0.0325967
        bp_treatment: 0.1879265
        statin: -0.036242
        bp_treatment * sbp_high: -0.0976864
        statin * non_hdl_c: 0.0631608
        age_c * non_hdl_c: -0.0644549
        age_c * hdl_c: 0.0488099
        age_c * sbp_high: -0.0856819
        age_c * diabetes: -0.2559883
        age_c * smoker: -0.0825615
        age_c * egfr_low: -0.1357371
        ln_uacr: 0.1588333
        uacr is null: 0.03215
    - where: sex = 'male' and uacr is not null
      form: logistic
      intercept: -4.50564
      coefficients:
        age_c: 0.7502946
        non_hdl_c: 0.2509378
        hdl_c: -0.1815561
        sbp_low: -0.3062719
        sbp_high: 0.2951241
        diabetes: 0.6940439
        smoker: 0.3853768
        egfr_low: 0.2541989
        egfr_high: 0.0141383
        bp_treatment: 0.1436559
        statin: -0.051752
        bp_treatment * sbp_high: -0.0668907
        statin * non_hdl_c: 0.072524
        age_c * non_hdl_c: -0.0501194
        age_c * hdl_c: 0.0496393
        age_c * sbp_high: -0.0834809
        age_c * diabetes: -0.2093613
        age_c * smoker: -0.1194638
        age_c * egfr_low: -0.0585638
        ln_uacr: 0.1440077
        uacr is null: 0.0691246
    - where: sex = 'female' and hba1c is not null
      form: logistic
      intercept: -4.667457
      coefficients:
        age_c: 0.7559415
        non_hdl_c: 0.1663933
        hdl_c: -0.1905004
        sbp_low: -0.0768509
        sbp_high: 0.339647
        diabetes: 0.5632228
        smoker: 0.5478
        egfr_low: 0.5105085
        egfr_high: 0.0381344
        bp_treatment: 0.2023093
        statin: -0.0425927
        bp_treatment * sbp_high: -0.0953791
        statin * non_hdl_c: 0.0587372
        age_c * non_hdl_c: -0.0607664
        age_c * hdl_c: 0.0485765
        age_c * sbp_high: -0.0841698
        age_c * diabetes: -0.1986967
        age_c * smoker: -0.0807069
        age_c * egfr_low: -0.1610913
        hba1c_c * diabetes: 0.1832739
        hba1c_c * (1 - diabetes): 0.1755465
        hba1c is null: 0.0268381
    - where: sex = 'male' and hba1c is not null
      form: logistic
      intercept: -4.219654
      coefficients:
        age_c: 0.7223642
        non_hdl_c: 0.2443591
        hdl_c: -0.1755236
        sbp_low: -0.3025745
        sbp_high: 0.3056892
        diabetes: 0.4874841
        smoker: 0.3942456
        egfr_low: 0.3748008
        egfr_high: 0.0250407
        bp_treatment: 0.1616182
        statin: -0.0513733
        bp_treatment * sbp_high: -0.059131
        statin * non_hdl_c: 0.0710909
        age_c * non_hdl_c: -0.0476587
        age_c * hdl_c: 0.0502694
        age_c * sbp_high: -0.0838455
        age_c * diabetes: -0.1630679
        age_c * smoker: -0.1220691
        age_c * egfr_low: -0.0859505
        hba1c_c * diabetes: 0.1251064
        hba1c_c * (1 - diabetes): 0.1177006
        hba1c is null: 0.0285438
    - where: sex = 'female' and sdi is not null
      form: logistic
      intercept: -4.754823
      coefficients:
        age_c: 0.7583013
        non_hdl_c: 0.1609442
        hdl_c: -0.2079405
        sbp_low: -0.0275333
        sbp_high: 0.3427306
        diabetes: 0.8984391
        smoker: 0.4576379
        egfr_low: 0.5195616
        egfr_high: 0.0352758
        bp_treatment: 0.208945
        statin: -0.0468689
        bp_treatment * sbp_high: -0.0799794
        statin * non_hdl_c: 0.1104907
        age_c * non_hdl_c: -0.073155
        age_c * hdl_c: 0.0466579
        age_c * sbp_high: -0.0893181
        age_c * diabetes: -0.2583169
        age_c * smoker: -0.0428336
        age_c * egfr_low: -0.1663626
        sdi_4_to_6: 0.1729684
        sdi_7_to_10: 0.2469497
        sdi is null: 0.1678342
    - where: sex = 'male' and sdi is not null
      form: logistic
      intercept: -4.254527
      coefficients:
        age_c: 0.7373893
        non_hdl_c: 0.2569383
        hdl_c: -0.1900041
        sbp_low: -0.4378936
        sbp_high: 0.3091281
        diabetes: 0.761924
        smoker: 0.3312286
        egfr_low: 0.3577071
        egfr_high: 0.0122218
        bp_treatment: 0.1225093
        statin: -0.0793738
        bp_treatment * sbp_high: -0.0614155
        statin * non_hdl_c: 0.0930825
        age_c * non_hdl_c: -0.0543692
        age_c * hdl_c: 0.0513455
        age_c * sbp_high: -0.0842996
        age_c * diabetes: -0.2123504
        age_c * smoker: -0.0917351
        age_c * egfr_low: -0.0781765
        sdi_4_to_6: 0.0784806
        sdi_7_to_10: 0.2464877
        sdi is null: 0.1005084
