# With no optional input this is the base model, with one it is that input's model, and with more it is the
# full model. The numbers come from two MIT-licensed packages, not from the AHA's own code.
format: 1
label: PREVENT stroke, 30 years
citation: Khan SS et al. Circulation 2024;149:430. doi:10.1161/CIRCULATIONAHA.123.067626
outcome: First stroke
horizon: 30
verification: >-
  High. Every coefficient agrees between the R packages preventr and PooledCohort, whose worked examples
  match.
inputs:
  age: {range: [30, 59]}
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
      intercept: -2.62078
      coefficients:
        age_c: 0.4366978
        age_c^2: -0.0873673
        non_hdl_c: 0.0586334
        hdl_c: -0.1069016
        sbp_low: -0.0317106
        sbp_high: 0.3272741
        diabetes: 0.5841726
        smoker: 0.2045681
        egfr_low: 0.0765812
        egfr_high: 0.0603226
        bp_treatment: 0.2087816
        statin: -0.0095137
        bp_treatment * sbp_high: 0.0014436
        statin * non_hdl_c: 0.0720012
        age_c * non_hdl_c: -0.0361779
        age_c * hdl_c: 0.015888
        age_c * sbp_high: -0.1179062
        age_c * diabetes: -0.2710221
        age_c * smoker: -0.1702836
        age_c * egfr_low: -0.1320992
    - where: sex = 'male' and extras = 0
      form: logistic
      intercept: -2.458022
      coefficients:
        age_c: 0.4003448
        age_c^2: -0.0935927
        non_hdl_c: 0.0309419
        hdl_c: -0.0280763
        sbp_low: -0.047704
        sbp_high: 0.2925734
        diabetes: 0.4236823
        smoker: 0.1675238
        egfr_low: -0.0009216
        egfr_high: 0.0575221
        bp_treatment: 0.1685514
        statin: -0.020829
        bp_treatment * sbp_high: 0.0230042
        statin * non_hdl_c: 0.1413652
        age_c * non_hdl_c: 0.0145411
        age_c * hdl_c: -0.0149606
        age_c * sbp_high: -0.1118468
        age_c * diabetes: -0.2152953
        age_c * smoker: -0.1339295
        age_c * egfr_low: -0.1225081
    - where: sex = 'female' and extras > 1
      form: logistic
      intercept: -2.858449
      coefficients:
        age_c: 0.4203891
        age_c^2: -0.0903905
        non_hdl_c: 0.0383085
        hdl_c: -0.0989622
        sbp_low: 0.0088016
        sbp_high: 0.2940083
        diabetes: 0.323036
        smoker: 0.1925302
        egfr_low: 0.0206737
        egfr_high: 0.0672637
        bp_treatment: 0.1935897
        statin: -0.0118966
        bp_treatment * sbp_high: -0.0056774
        statin * non_hdl_c: 0.0598872
        age_c * non_hdl_c: -0.0343871
        age_c * hdl_c: 0.013539
        age_c * sbp_high: -0.1102987
        age_c * diabetes: -0.2305906
        age_c * smoker: -0.1298535
        age_c * egfr_low: -0.1172069
        sdi_4_to_6: 0.0734163
        sdi_7_to_10: 0.1614884
        sdi is null: 0.1096146
        ln_uacr: 0.0726809
        uacr is null: -0.0463426
        hba1c_c * diabetes: 0.0451134
        hba1c_c * (1 - diabetes): 0.0924872
        hba1c is null: -0.0068354
    - where: sex = 'male' and extras > 1
      form: logistic
      intercept: -2.713952
      coefficients:
        age_c: 0.3762751
        age_c^2: -0.0974722
        non_hdl_c: 0.005415
        hdl_c: -0.0287694
        sbp_low: -0.036424
        sbp_high: 0.2733756
        diabetes: 0.1287781
        smoker: 0.1683627
        egfr_low: -0.0386502
        egfr_high: 0.0596336
        bp_treatment: 0.1833799
        statin: -0.0188846
        bp_treatment * sbp_high: 0.0181289
        statin * non_hdl_c: 0.1258208
        age_c * non_hdl_c: 0.0267826
        age_c * hdl_c: -0.0116181
        age_c * sbp_high: -0.1063796
        age_c * diabetes: -0.1519443
        age_c * smoker: -0.1002027
        age_c * egfr_low: -0.1214285
        sdi_4_to_6: 0.0329762
        sdi_7_to_10: 0.2360916
        sdi is null: 0.1347158
        ln_uacr: 0.0599546
        uacr is null: 0.0124922
        hba1c_c * diabetes: 0.0353323
        hba1c_c * (1 - diabetes): 0.0804095
        hba1c is null: -0.0410015
    - where: sex = 'female' and uacr is not null
      form: logistic
      intercept: -2.780053
      coefficients:
        age_c: 0.4354844
        age_c^2: -0.0881545
        non_hdl_c: 0.0550003
        hdl_c: -0.1048457
        sbp_low: -0.0207028
        sbp_high: 0.3165286
        diabetes: 0.530582
        smoker: 0.2019636
        egfr_low: 0.0218821
        egfr_high: 0.059055
        bp_treatment: 0.1982863
        statin: -0.0133205
        bp_treatment * sbp_high: -0.0017964
        statin * non_hdl_c: 0.0614446
        age_c * non_hdl_c: -0.0331901
        age_c * hdl_c: 0.0162855
        age_c * sbp_high: -0.1139342
        age_c * diabetes: -0.2664475
        age_c * smoker: -0.1700553
        age_c * egfr_low: -0.1177106
        ln_uacr: 0.0806194
        uacr is null: -0.0490149
    - where: sex = 'male' and uacr is not null
      form: logistic
      intercept: -2.619781
      coefficients:
        age_c: 0.4058962
        age_c^2: -0.0942566
        non_hdl_c: 0.0258703
        hdl_c: -0.0290019
        sbp_low: -0.0374802
        sbp_high: 0.2801207
        diabetes: 0.3729179
        smoker: 0.1649756
        egfr_low: -0.0538202
        egfr_high: 0.0524689
        bp_treatment: 0.15643
        statin: -0.0248041
        bp_treatment * sbp_high: 0.0189905
        statin * non_hdl_c: 0.1305961
        age_c * non_hdl_c: 0.016562
        age_c * hdl_c: -0.0136888
        age_c * sbp_high: -0.1080585
        age_c * diabetes: -0.2046359
        age_c * smoker: -0.1311197
        age_c * egfr_low: -0.1122139
        ln_uacr: 0.0793756
        uacr is null: 0.0025522
    - where: sex = 'female' and hba1c is not null
      form: logistic
      intercept: -2.618396
      coefficients:
        age_c: 0.4296679
        age_c^2: -0.0883118
        non_hdl_c: 0.0487321
        hdl_c: -0.1001406
        sbp_low: -0.0199947
        sbp_high: 0.3198382
        diabetes: 0.3270964
        smoker: 0.2039542
        egfr_low: 0.0699052
        egfr_high: 0.062555
        bp_treatment: 0.2080978
        statin: -0.0142009
        bp_treatment * sbp_high: -0.0029543
        statin * non_hdl_c: 0.0574525
        age_c * non_hdl_c: -0.0315382
        age_c * hdl_c: 0.0166448
        age_c * sbp_high: -0.114502
        age_c * diabetes: -0.2298924
        age_c * smoker: -0.170899
        age_c * egfr_low: -0.1307433
        hba1c_c * diabetes: 0.0457624
        hba1c_c * (1 - diabetes): 0.1056467
        hba1c is null: -0.017081
    - where: sex = 'male' and hba1c is not null
      form: logistic
      intercept: -2.438154
      coefficients:
        age_c: 0.397402
        age_c^2: -0.0953425
        non_hdl_c: 0.0180202
        hdl_c: -0.0242534
        sbp_low: -0.0283414
        sbp_high: 0.2870641
        diabetes: 0.1894407
        smoker: 0.1632278
        egfr_low: -0.0027618
        egfr_high: 0.0605617
        bp_treatment: 0.1700368
        statin: -0.0256155
        bp_treatment * sbp_high: 0.0201099
        statin * non_hdl_c: 0.1281684
        age_c * non_hdl_c: 0.0185524
        age_c * hdl_c: -0.0127335
        age_c * sbp_high: -0.1105848
        age_c * diabetes: -0.1744077
        age_c * smoker: -0.1333941
        age_c * egfr_low: -0.1254591
        hba1c_c * diabetes: 0.0500544
        hba1c_c * (1 - diabetes): 0.0917727
        hba1c is null: -0.0311993
    - where: sex = 'female' and sdi is not null
      form: logistic
      intercept: -2.714965
      coefficients:
        age_c: 0.4233798
        age_c^2: -0.0903496
        non_hdl_c: 0.0520837
        hdl_c: -0.1062861
        sbp_low: -0.0125236
        sbp_high: 0.3097278
        diabetes: 0.5894313
        smoker: 0.1937933
        egfr_low: 0.06519
        egfr_high: 0.0674916
        bp_treatment: 0.2042876
        statin: -0.0019616
        bp_treatment * sbp_high: 0.0026075
        statin * non_hdl_c: 0.0815854
        age_c * non_hdl_c: -0.0414664
        age_c * hdl_c: 0.0120676
        age_c * sbp_high: -0.1169076
        age_c * diabetes: -0.2763132
        age_c * smoker: -0.1284758
        age_c * egfr_low: -0.1284556
        sdi_4_to_6: 0.0773125
        sdi_7_to_10: 0.1750215
        sdi is null: 0.115797
    - where: sex = 'male' and sdi is not null
      form: logistic
      intercept: -2.609552
      coefficients:
        age_c: 0.3727634
        age_c^2: -0.0968343
        non_hdl_c: 0.0212833
        hdl_c: -0.0320627
        sbp_low: -0.0508137
        sbp_high: 0.2836198
        diabetes: 0.3944883
        smoker: 0.1687114
        egfr_low: -0.0124821
        egfr_high: 0.0633358
        bp_treatment: 0.186366
        statin: -0.0084542
        bp_treatment * sbp_high: 0.0248928
        statin * non_hdl_c: 0.1459343
        age_c * non_hdl_c: 0.0213704
        age_c * hdl_c: -0.0146372
        age_c * sbp_high: -0.1097247
        age_c * diabetes: -0.1980543
        age_c * smoker: -0.1022135
        age_c * egfr_low: -0.120455
        sdi_4_to_6: 0.0354645
        sdi_7_to_10: 0.2451115
        sdi is null: 0.135502
