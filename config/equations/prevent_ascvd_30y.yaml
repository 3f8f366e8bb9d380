# With no optional input this is the base model, with one it is that input's model, and with more it is the
# full model. The numbers come from two MIT-licensed packages, not from the AHA's own code.
format: 1
label: PREVENT ASCVD, 30 years
citation: Khan SS et al. Circulation 2024;149:430. doi:10.1161/CIRCULATIONAHA.123.067626
outcome: First myocardial infarction, coronary death or stroke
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
      intercept: -1.974074
      coefficients:
        age_c: 0.4669202
        age_c^2: -0.0893118
        non_hdl_c: 0.1256901
        hdl_c: -0.1542255
        sbp_low: -0.0018093
        sbp_high: 0.322949
        diabetes: 0.6296707
        smoker: 0.268292
        egfr_low: 0.100106
        egfr_high: 0.0499663
        bp_treatment: 0.1875292
        statin: 0.0152476
        bp_treatment * sbp_high: -0.0276123
        statin * non_hdl_c: 0.0736147
        age_c * non_hdl_c: -0.0521962
        age_c * hdl_c: 0.0316918
        age_c * sbp_high: -0.1046101
        age_c * diabetes: -0.2727793
        age_c * smoker: -0.1530907
        age_c * egfr_low: -0.1299149
    - where: sex = 'male' and extras = 0
      form: logistic
      intercept: -1.736444
      coefficients:
        age_c: 0.3994099
        age_c^2: -0.0937484
        non_hdl_c: 0.1744643
        hdl_c: -0.120203
        sbp_low: -0.0665117
        sbp_high: 0.2753037
        diabetes: 0.4790257
        smoker: 0.1782635
        egfr_low: -0.0218789
        egfr_high: 0.0602553
        bp_treatment: 0.1421182
        statin: 0.0135996
        bp_treatment * sbp_high: -0.0218265
        statin * non_hdl_c: 0.1013148
        age_c * non_hdl_c: -0.0312619
        age_c * hdl_c: 0.020673
        age_c * sbp_high: -0.0920935
        age_c * diabetes: -0.2159947
        age_c * smoker: -0.1548811
        age_c * egfr_low: -0.0712547
    - where: sex = 'female' and extras > 1
      form: logistic
      intercept: -2.314066
      coefficients:
        age_c: 0.4386739
        age_c^2: -0.0921956
        non_hdl_c: 0.0977728
        hdl_c: -0.1453525
        sbp_low: 0.0590925
        sbp_high: 0.2862862
        diabetes: 0.3669136
        smoker: 0.2354695
        egfr_low: 0.0354338
        egfr_high: 0.0573093
        bp_treatment: 0.1840085
        statin: 0.0117504
        bp_treatment * sbp_high: -0.0331945
        statin * non_hdl_c: 0.0664311
        age_c * non_hdl_c: -0.0492826
        age_c * hdl_c: 0.0288888
        age_c * sbp_high: -0.0964709
        age_c * diabetes: -0.2279648
        age_c * smoker: -0.120405
        age_c * egfr_low: -0.1157635
        sdi_4_to_6: 0.1107632
        sdi_7_to_10: 0.1840367
        sdi is null: 0.1308962
        ln_uacr: 0.0810739
        uacr is null: -0.0147785
        hba1c_c * diabetes: 0.0794709
        hba1c_c * (1 - diabetes): 0.1002615
        hba1c is null: 0.017301
    - where: sex = 'male' and extras > 1
      form: logistic
      intercept: -1.985368
      coefficients:
        age_c: 0.3743566
        age_c^2: -0.0995499
        non_hdl_c: 0.1544808
        hdl_c: -0.1215297
        sbp_low: -0.1083968
        sbp_high: 0.2555179
        diabetes: 0.2696998
        smoker: 0.1628432
        egfr_low: -0.077507
        egfr_high: 0.0583407
        bp_treatment: 0.1120322
        statin: -0.0025063
        bp_treatment * sbp_high: -0.0256116
        statin * non_hdl_c: 0.0886745
        age_c * non_hdl_c: -0.0254507
        age_c * hdl_c: 0.0244639
        age_c * sbp_high: -0.0869146
        age_c * diabetes: -0.165745
        age_c * smoker: -0.1244714
        age_c * egfr_low: -0.0624552
        sdi_4_to_6: 0.015675
        sdi_7_to_10: 0.1864231
        sdi is null: 0.0845697
        ln_uacr: 0.0560171
        uacr is null: 0.0252244
        hba1c_c * diabetes: 0.0501422
        hba1c_c * (1 - diabetes): 0.0722905
        hba1c is null: 0.0114945
    - where: sex = 'female' and uacr is not null
      form: logistic
      intercept: -2.178888
      coefficients:
        age_c: 0.4629669
        age_c^2: -0.0902777
        non_hdl_c: 0.1215214
        hdl_c: -0.1522069
        sbp_low: 0.0092679
        sbp_high: 0.3113609
        diabetes: 0.581256
        smoker: 0.263167
        egfr_low: 0.0391726
        egfr_high: 0.0492959
        bp_treatment: 0.1786178
        statin: 0.0131058
        bp_treatment * sbp_high: -0.0325135
        statin * non_hdl_c: 0.0617093
        age_c * non_hdl_c: -0.0489189
        age_c * hdl_c: 0.0321079
        age_c * sbp_high: -0.1003185
        age_c * diabetes: -0.2684574
        age_c * smoker: -0.1547301
        age_c * egfr_low: -0.1130703
        ln_uacr: 0.0903471
        uacr is null: -0.0145818
    - where: sex = 'male' and uacr is not null
      form: logistic
      intercept: -1.873449
      coefficients:
        age_c: 0.3995607
        age_c^2: -0.094557
        non_hdl_c: 0.1686692
        hdl_c: -0.1202145
        sbp_low: -0.0555561
        sbp_high: 0.2633566
        diabetes: 0.4362036
        smoker: 0.1716233
        egfr_low: -0.0775282
        egfr_high: 0.0561236
        bp_treatment: 0.1319331
        statin: 0.0102428
        bp_treatment * sbp_high: -0.0269294
        statin * non_hdl_c: 0.0920557
        age_c * non_hdl_c: -0.0297021
        age_c * hdl_c: 0.0217935
        age_c * sbp_high: -0.0893347
        age_c * diabetes: -0.2081467
        age_c * smoker: -0.1542716
        age_c * egfr_low: -0.0597254
        ln_uacr: 0.0684872
        uacr is null: 0.0193962
    - where: sex = 'female' and hba1c is not null
      form: logistic
      intercept: -2.011533
      coefficients:
        age_c: 0.4555574
        age_c^2: -0.0903501
        non_hdl_c: 0.1148321
        hdl_c: -0.1458754
        sbp_low: 0.0089323
        sbp_high: 0.3139029
        diabetes: 0.386281
        smoker: 0.2714309
        egfr_low: 0.0930987
        egfr_high: 0.0532216
        bp_treatment: 0.1862181
        statin: 0.0106964
        bp_treatment * sbp_high: -0.0329713
        statin * non_hdl_c: 0.0583609
        age_c * non_hdl_c: -0.0463273
        age_c * hdl_c: 0.0324717
        age_c * sbp_high: -0.1004777
        age_c * diabetes: -0.2266944
        age_c * smoker: -0.1541859
        age_c * egfr_low: -0.1286005
        hba1c_c * diabetes: 0.0875827
        hba1c_c * (1 - diabetes): 0.1126417
        hba1c is null: 0.0124356
    - where: sex = 'male' and hba1c is not null
      form: logistic
      intercept: -1.777708
      coefficients:
        age_c: 0.3883267
        age_c^2: -0.0958114
        non_hdl_c: 0.1613374
        hdl_c: -0.1144418
        sbp_low: -0.0474338
        sbp_high: 0.2691281
        diabetes: 0.2859773
        smoker: 0.1759553
        egfr_low: -0.0242898
        egfr_high: 0.0644523
        bp_treatment: 0.142874
        statin: 0.0115062
        bp_treatment * sbp_high: -0.02333
        statin * non_hdl_c: 0.0899664
        age_c * non_hdl_c: -0.0275478
        age_c * hdl_c: 0.022573
        age_c * sbp_high: -0.090802
        age_c * diabetes: -0.1771894
        age_c * smoker: -0.1548847
        age_c * egfr_low: -0.0732754
        hba1c_c * diabetes: 0.0591089
        hba1c_c * (1 - diabetes): 0.0821158
        hba1c is null: 0.0179755
    - where: sex = 'female' and sdi is not null
      form: logistic
      intercept: -2.116951
      coefficients:
        age_c: 0.4396545
        age_c^2: -0.0918489
        non_hdl_c: 0.1132729
        hdl_c: -0.1544977
        sbp_low: 0.036315
        sbp_high: 0.3049229
        diabetes: 0.6344794
        smoker: 0.234514
        egfr_low: 0.0898312
        egfr_high: 0.0564502
        bp_treatment: 0.1933487
        statin: 0.0220467
        bp_treatment * sbp_high: -0.0229229
        statin * non_hdl_c: 0.0903326
        age_c * non_hdl_c: -0.0579383
        age_c * hdl_c: 0.0274011
        age_c * sbp_high: -0.1039749
        age_c * diabetes: -0.2785102
        age_c * smoker: -0.1167267
        age_c * egfr_low: -0.1269382
        sdi_4_to_6: 0.1149139
        sdi_7_to_10: 0.1976537
        sdi is null: 0.1391241
    - where: sex = 'male' and sdi is not null
      form: logistic
      intercept: -1.836632
      coefficients:
        age_c: 0.3749788
        age_c^2: -0.0990063
        non_hdl_c: 0.1708505
        hdl_c: -0.1272841
        sbp_low: -0.1275555
        sbp_high: 0.2659339
        diabetes: 0.4676531
        smoker: 0.1610104
        egfr_low: -0.0465144
        egfr_high: 0.0596996
        bp_treatment: 0.1147096
        statin: 0.0052906
        bp_treatment * sbp_high: -0.0186687
        statin * non_hdl_c: 0.1063151
        age_c * non_hdl_c: -0.0307797
        age_c * hdl_c: 0.0218126
        age_c * sbp_high: -0.0898242
        age_c * diabetes: -0.210054
        age_c * smoker: -0.1246327
        age_c * egfr_low: -0.0629358
        sdi_4_to_6: 0.0199201
        sdi_7_to_10: 0.194949
        sdi is null: 0.0863835
