# With no optional input this is the base model, with one it is that input's model, and with more it is the
# full model. The numbers come from two MIT-licensed packages, not from the AHA's own code.
format: 1
label: PREVENT total CVD
citation: Khan SS et al. Circulation 2024;149:430. doi:10.1161/CIRCULATIONAHA.123.067626
outcome: First myocardial infarction, coronary death, stroke or heart failure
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
      intercept: -3.307728
      coefficients:
        age_c: 0.7939329
        non_hdl_c: 0.0305239
        hdl_c: -0.1606857
        sbp_low: -0.2394003
        sbp_high: 0.3600781
        diabetes: 0.8667604
        smoker: 0.5360739
        egfr_low: 0.6045917
        egfr_high: 0.0433769
        bp_treatment: 0.3151672
        statin: -0.1477655
        bp_treatment * sbp_high: -0.0663612
        statin * non_hdl_c: 0.1197879
        age_c * non_hdl_c: -0.0819715
        age_c * hdl_c: 0.0306769
        age_c * sbp_high: -0.0946348
        age_c * diabetes: -0.27057
        age_c * smoker: -0.078715
        age_c * egfr_low: -0.1637806
    - where: sex = 'male' and extras = 0
      form: logistic
      intercept: -3.031168
      coefficients:
        age_c: 0.7688528
        non_hdl_c: 0.0736174
        hdl_c: -0.0954431
        sbp_low: -0.4347345
        sbp_high: 0.3362658
        diabetes: 0.7692857
        smoker: 0.4386871
        egfr_low: 0.5378979
        egfr_high: 0.0164827
        bp_treatment: 0.288879
        statin: -0.1337349
        bp_treatment * sbp_high: -0.0475924
        statin * non_hdl_c: 0.150273
        age_c * non_hdl_c: -0.0517874
        age_c * hdl_c: 0.0191169
        age_c * sbp_high: -0.1049477
        age_c * diabetes: -0.2251948
        age_c * smoker: -0.0895067
        age_c * egfr_low: -0.1543702
    - where: sex = 'female' and extras > 1
      form: logistic
      intercept: -3.860385
      coefficients:
        age_c: 0.7716794
        non_hdl_c: 0.0062109
        hdl_c: -0.1547756
        sbp_low: -0.1933123
        sbp_high: 0.3071217
        diabetes: 0.496753
        smoker: 0.466605
        egfr_low: 0.4780697
        egfr_high: 0.0529077
        bp_treatment: 0.3034892
        statin: -0.1556524
        bp_treatment * sbp_high: -0.0667026
        statin * non_hdl_c: 0.1061825
        age_c * non_hdl_c: -0.0742271
        age_c * hdl_c: 0.0288245
        age_c * sbp_high: -0.0875188
        age_c * diabetes: -0.2267102
        age_c * smoker: -0.0676125
        age_c * egfr_low: -0.1493231
        sdi_4_to_6: 0.1361989
        sdi_7_to_10: 0.2261596
        sdi is null: 0.1804508
        ln_uacr: 0.1645922
        uacr is null: 0.0198413
        hba1c_c * diabetes: 0.1298513
        hba1c_c * (1 - diabetes): 0.1412555
        hba1c is null: -0.0031658
    - where: sex = 'male' and extras > 1
      form: logistic
      intercept: -3.631387
      coefficients:
        age_c: 0.7847578
        non_hdl_c: 0.0534485
        hdl_c: -0.0911282
        sbp_low: -0.4921973
        sbp_high: 0.2972415
        diabetes: 0.4527054
        smoker: 0.3726641
        egfr_low: 0.3886854
        egfr_high: 0.0081661
        bp_treatment: 0.2508052
        statin: -0.1538484
        bp_treatment * sbp_high: -0.0474695
        statin * non_hdl_c: 0.1415382
        age_c * non_hdl_c: -0.0436455
        age_c * hdl_c: 0.0199549
        age_c * sbp_high: -0.1022686
        age_c * diabetes: -0.1762507
        age_c * smoker: -0.0715873
        age_c * egfr_low: -0.1428668
        sdi_4_to_6: 0.0802431
        sdi_7_to_10: 0.275073
        sdi is null: 0.144759
        ln_uacr: 0.1772853
        uacr is null: 0.1095674
        hba1c_c * diabetes: 0.1165698
        hba1c_c * (1 - diabetes): 0.1048297
        hba1c is null: -0.0230072
    - where: sex = 'female' and uacr is not null
      form: logistic
      intercept: -3.738341
      coefficients:
        age_c: 0.7969249
        non_hdl_c: 0.0256635
        hdl_c: -0.1588107
        sbp_low: -0.2255701
        sbp_high: 0.3396649
        diabetes: 0.8047515
        smoker: 0.5285338
        egfr_low: 0.4803511
        egfr_high: 0.0434472
        bp_treatment: 0.2985207
        statin: -0.1497787
        bp_treatment * sbp_high: -0.0742889
        statin * non_hdl_c: 0.106756
        age_c * non_hdl_c: -0.0778126
        age_c * hdl_c: 0.0306768
        age_c * sbp_high: -0.0907168
        age_c * diabetes: -0.2705122
        age_c * smoker: -0.0830564
        age_c * egfr_low: -0.1389249
        ln_uacr: 0.1793037
        uacr is null: 0.0132073
    - where: sex = 'male' and uacr is not null
      form: logistic
      intercept: -3.510705
      coefficients:
        age_c: 0.7768655
        non_hdl_c: 0.0659949
        hdl_c: -0.0951111
        sbp_low: -0.420667
        sbp_high: 0.3120151
        diabetes: 0.698521
        smoker: 0.4314669
        egfr_low: 0.3841364
        egfr_high: 0.009384
        bp_treatment: 0.2676494
        statin: -0.1390966
        bp_treatment * sbp_high: -0.0579315
        statin * non_hdl_c: 0.1383719
        age_c * non_hdl_c: -0.0488332
        age_c * hdl_c: 0.0200406
        age_c * sbp_high: -0.102454
        age_c * diabetes: -0.2236355
        age_c * smoker: -0.089485
        age_c * egfr_low: -0.1321848
        ln_uacr: 0.1887974
        uacr is null: 0.0916979
    - where: sex = 'female' and hba1c is not null
      form: logistic
      intercept: -3.306162
      coefficients:
        age_c: 0.7858178
        non_hdl_c: 0.0194438
        hdl_c: -0.1521964
        sbp_low: -0.2296681
        sbp_high: 0.3465777
        diabetes: 0.5366241
        smoker: 0.5411682
        egfr_low: 0.5931898
        egfr_high: 0.0472458
        bp_treatment: 0.3158567
        statin: -0.1535174
        bp_treatment * sbp_high: -0.0687752
        statin * non_hdl_c: 0.1054746
        age_c * non_hdl_c: -0.0761119
        age_c * hdl_c: 0.0307469
        age_c * sbp_high: -0.0905966
        age_c * diabetes: -0.2241857
        age_c * smoker: -0.080186
        age_c * egfr_low: -0.1667286
        hba1c_c * diabetes: 0.1338348
        hba1c_c * (1 - diabetes): 0.1622409
        hba1c is null: -0.0142496
    - where: sex = 'male' and hba1c is not null
      form: logistic
      intercept: -3.040901
      coefficients:
        age_c: 0.7699177
        non_hdl_c: 0.0605093
        hdl_c: -0.0888525
        sbp_low: -0.417713
        sbp_high: 0.3288657
        diabetes: 0.4759471
        smoker: 0.4385663
        egfr_low: 0.5334616
        egfr_high: 0.0206431
        bp_treatment: 0.2917524
        statin: -0.1383313
        bp_treatment * sbp_high: -0.0482622
        statin * non_hdl_c: 0.1393796
        age_c * non_hdl_c: -0.0463501
        age_c * hdl_c: 0.0205926
        age_c * sbp_high: -0.1037717
        age_c * diabetes: -0.1737697
        age_c * smoker: -0.0915839
        age_c * egfr_low: -0.1637039
        hba1c_c * diabetes: 0.13159
        hba1c_c * (1 - diabetes): 0.1295185
        hba1c is null: -0.0128373
    - where: sex = 'female' and sdi is not null
      form: logistic
      intercept: -3.461564
      coefficients:
        age_c: 0.7754083
        non_hdl_c: 0.0221756
        hdl_c: -0.1650828
        sbp_low: -0.2180808
        sbp_high: 0.3381188
        diabetes: 0.8624372
        smoker: 0.4663953
        egfr_low: 0.5919004
        egfr_high: 0.0516821
        bp_treatment: 0.3182166
        statin: -0.1460816
        bp_treatment * sbp_high: -0.0574455
        statin * non_hdl_c: 0.1302287
        age_c * non_hdl_c: -0.083509
        age_c * hdl_c: 0.0282181
        age_c * sbp_high: -0.0952647
        age_c * diabetes: -0.2718966
        age_c * smoker: -0.0641738
        age_c * egfr_low: -0.1717026
        sdi_4_to_6: 0.1442776
        sdi_7_to_10: 0.2421409
        sdi is null: 0.1885076
    - where: sex = 'male' and sdi is not null
      form: logistic
      intercept: -3.159572
      coefficients:
        age_c: 0.7756377
        non_hdl_c: 0.0715325
        hdl_c: -0.0976775
        sbp_low: -0.5186614
        sbp_high: 0.3235653
        diabetes: 0.7722496
        smoker: 0.3761129
        egfr_low: 0.5180893
        egfr_high: 0.0118451
        bp_treatment: 0.2634094
        statin: -0.1455263
        bp_treatment * sbp_high: -0.0367013
        statin * non_hdl_c: 0.1617785
        age_c * non_hdl_c: -0.0507669
        age_c * hdl_c: 0.0178356
        age_c * sbp_high: -0.1059337
        age_c * diabetes: -0.2236755
        age_c * smoker: -0.0723216
        age_c * egfr_low: -0.1548205
        sdi_4_to_6: 0.0889119
        sdi_7_to_10: 0.291897
        sdi is null: 0.1508151
