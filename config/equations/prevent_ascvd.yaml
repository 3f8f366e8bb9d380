# With no optional input this is the base model, with one it is that input's model, and with more it is the
# full model. The numbers come from two MIT-licensed packages, not from the AHA's own code.
format: 1
label: PREVENT ASCVD
citation: Khan SS et al. Circulation 2024;149:430. doi:10.1161/CIRCULATIONAHA.123.067626
outcome: First myocardial infarction, coronary death or stroke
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
      intercept: -3.819975
      coefficients:
        age_c: 0.719883
        non_hdl_c: 0.1176967
        hdl_c: -0.151185
        sbp_low: -0.0835358
        sbp_high: 0.3592852
        diabetes: 0.8348585
        smoker: 0.4831078
        egfr_low: 0.4864619
        egfr_high: 0.0397779
        bp_treatment: 0.2265309
        statin: -0.0592374
        bp_treatment * sbp_high: -0.0395762
        statin * non_hdl_c: 0.0844423
        age_c * non_hdl_c: -0.0567839
        age_c * hdl_c: 0.0325692
        age_c * sbp_high: -0.1035985
        age_c * diabetes: -0.2417542
        age_c * smoker: -0.0791142
        age_c * egfr_low: -0.1671492
    - where: sex = 'male' and extras = 0
      form: logistic
      intercept: -3.500655
      coefficients:
        age_c: 0.7099847
        non_hdl_c: 0.1658663
        hdl_c: -0.1144285
        sbp_low: -0.2837212
        sbp_high: 0.3239977
        diabetes: 0.7189597
        smoker: 0.3956973
        egfr_low: 0.3690075
        egfr_high: 0.0203619
        bp_treatment: 0.2036522
        statin: -0.0865581
        bp_treatment * sbp_high: -0.0322916
        statin * non_hdl_c: 0.114563
        age_c * non_hdl_c: -0.0300005
        age_c * hdl_c: 0.0232747
        age_c * sbp_high: -0.0927024
        age_c * diabetes: -0.2018525
        age_c * smoker: -0.0970527
        age_c * egfr_low: -0.1217081
    - where: sex = 'female' and extras > 1
      form: logistic
      intercept: -4.291503
      coefficients:
        age_c: 0.7023067
        non_hdl_c: 0.0898765
        hdl_c: -0.1407316
        sbp_low: -0.0256648
        sbp_high: 0.314511
        diabetes: 0.4799217
        smoker: 0.4062049
        egfr_low: 0.3847744
        egfr_high: 0.0495174
        bp_treatment: 0.2133861
        statin: -0.0678552
        bp_treatment * sbp_high: -0.0451416
        statin * non_hdl_c: 0.0788187
        age_c * non_hdl_c: -0.0535985
        age_c * hdl_c: 0.0291762
        age_c * sbp_high: -0.0961839
        age_c * diabetes: -0.2001466
        age_c * smoker: -0.0586472
        age_c * egfr_low: -0.1537791
        sdi_4_to_6: 0.1413965
        sdi_7_to_10: 0.228136
        sdi is null: 0.1588908
        ln_uacr: 0.1371824
        uacr is null: 0.0061613
        hba1c_c * diabetes: 0.123192
        hba1c_c * (1 - diabetes): 0.1410572
        hba1c is null: 0.005866
    - where: sex = 'male' and extras > 1
      form: logistic
      intercept: -3.969788
      coefficients:
        age_c: 0.7128741
        non_hdl_c: 0.1465201
        hdl_c: -0.1125794
        sbp_low: -0.3387216
        sbp_high: 0.2980252
        diabetes: 0.399583
        smoker: 0.3379111
        egfr_low: 0.2582604
        egfr_high: 0.0147769
        bp_treatment: 0.1686621
        statin: -0.1073619
        bp_treatment * sbp_high: -0.0381038
        statin * non_hdl_c: 0.1034169
        age_c * non_hdl_c: -0.0228755
        age_c * hdl_c: 0.0267453
        age_c * sbp_high: -0.0897449
        age_c * diabetes: -0.1497464
        age_c * smoker: -0.077206
        age_c * egfr_low: -0.1198368
        sdi_4_to_6: 0.0651121
        sdi_7_to_10: 0.2676683
        sdi is null: 0.1388492
        ln_uacr: 0.1375837
        uacr is null: 0.0652944
        hba1c_c * diabetes: 0.101282
        hba1c_c * (1 - diabetes): 0.1092726
        hba1c is null: -0.0112852
    - where: sex = 'female' and uacr is not null
      form: logistic
      intercept: -4.174614
      coefficients:
        age_c: 0.7201999
        non_hdl_c: 0.1135771
        hdl_c: -0.1493506
        sbp_low: -0.0726677
        sbp_high: 0.3436259
        diabetes: 0.7773094
        smoker: 0.4746662
        egfr_low: 0.3824646
        egfr_high: 0.0394178
        bp_treatment: 0.2125182
        statin: -0.0603046
        bp_treatment * sbp_high: -0.0466053
        statin * non_hdl_c: 0.0733118
        age_c * non_hdl_c: -0.0534262
        age_c * hdl_c: 0.0325689
        age_c * sbp_high: -0.0999887
        age_c * diabetes: -0.2411762
        age_c * smoker: -0.0826941
        age_c * egfr_low: -0.1444737
        ln_uacr: 0.1501217
        uacr is null: 0.0050257
    - where: sex = 'male' and uacr is not null
      form: logistic
      intercept: -3.85146
      coefficients:
        age_c: 0.7141718
        non_hdl_c: 0.1602194
        hdl_c: -0.1139086
        sbp_low: -0.2719456
        sbp_high: 0.3058719
        diabetes: 0.6600631
        smoker: 0.3884022
        egfr_low: 0.2466316
        egfr_high: 0.0151852
        bp_treatment: 0.186167
        statin: -0.0894395
        bp_treatment * sbp_high: -0.0411884
        statin * non_hdl_c: 0.1058212
        age_c * non_hdl_c: -0.028089
        age_c * hdl_c: 0.0240427
        age_c * sbp_high: -0.0912325
        age_c * diabetes: -0.2004894
        age_c * smoker: -0.096936
        age_c * egfr_low: -0.1022867
        ln_uacr: 0.1510073
        uacr is null: 0.0556
    - where: sex = 'female' and hba1c is not null
      form: logistic
      intercept: -3.838746
      coefficients:
        age_c: 0.7111831
        non_hdl_c: 0.106797
        hdl_c: -0.1425745
        sbp_low: -0.0736824
        sbp_high: 0.3480844
        diabetes: 0.5112951
        smoker: 0.4880292
        egfr_low: 0.4754997
        egfr_high: 0.0438132
        bp_treatment: 0.2259093
        statin: -0.0648872
        bp_treatment * sbp_high: -0.0437645
        statin * non_hdl_c: 0.0697082
        age_c * non_hdl_c: -0.0506382
        age_c * hdl_c: 0.0327475
        age_c * sbp_high: -0.0996442
        age_c * diabetes: -0.1924338
        age_c * smoker: -0.0803539
        age_c * egfr_low: -0.1682586
        hba1c_c * diabetes: 0.1339055
        hba1c_c * (1 - diabetes): 0.1596461
        hba1c is null: 0.0015678
    - where: sex = 'male' and hba1c is not null
      form: logistic
      intercept: -3.51835
      coefficients:
        age_c: 0.7064146
        non_hdl_c: 0.1532267
        hdl_c: -0.1082166
        sbp_low: -0.2675288
        sbp_high: 0.3173809
        diabetes: 0.432604
        smoker: 0.3958842
        egfr_low: 0.3665014
        egfr_high: 0.0250243
        bp_treatment: 0.2061158
        statin: -0.0899988
        bp_treatment * sbp_high: -0.0334959
        statin * non_hdl_c: 0.1034168
        age_c * non_hdl_c: -0.0255406
        age_c * hdl_c: 0.0247538
        age_c * sbp_high: -0.0917441
        age_c * diabetes: -0.1499195
        age_c * smoker: -0.098089
        age_c * egfr_low: -0.1305231
        hba1c_c * diabetes: 0.1157161
        hba1c_c * (1 - diabetes): 0.1288303
        hba1c is null: -0.0010001
    - where: sex = 'female' and sdi is not null
      form: logistic
      intercept: -3.955898
      coefficients:
        age_c: 0.7028123
        non_hdl_c: 0.1056078
        hdl_c: -0.1502263
        sbp_low: -0.0488757
        sbp_high: 0.3402681
        diabetes: 0.838022
        smoker: 0.4064592
        egfr_low: 0.4838394
        egfr_high: 0.0480415
        bp_treatment: 0.2270648
        statin: -0.0585626
        bp_treatment * sbp_high: -0.0349485
        statin * non_hdl_c: 0.1017299
        age_c * non_hdl_c: -0.062389
        age_c * hdl_c: 0.0285106
        age_c * sbp_high: -0.1033711
        age_c * diabetes: -0.2477845
        age_c * smoker: -0.0544326
        age_c * egfr_low: -0.1735372
        sdi_4_to_6: 0.1473705
        sdi_7_to_10: 0.2451878
        sdi is null: 0.1691593
    - where: sex = 'male' and sdi is not null
      form: logistic
      intercept: -3.624712
      coefficients:
        age_c: 0.7150087
        non_hdl_c: 0.1627339
        hdl_c: -0.1194988
        sbp_low: -0.363659
        sbp_high: 0.3179476
        diabetes: 0.7156422
        smoker: 0.3404477
        egfr_low: 0.3545754
        egfr_high: 0.0157875
        bp_treatment: 0.1786233
        statin: -0.1018269
        bp_treatment * sbp_high: -0.028313
        statin * non_hdl_c: 0.1209467
        age_c * non_hdl_c: -0.0285806
        age_c * hdl_c: 0.0247348
        age_c * sbp_high: -0.0919494
        age_c * diabetes: -0.1981491
        age_c * smoker: -0.0776891
        age_c * egfr_low: -0.1284899
        sdi_4_to_6: 0.0728242
        sdi_7_to_10: 0.2824453
        sdi is null: 0.1437348
