rule fit_model:
    input:
        records=rules.assemble_study.output.records,
        folds=rules.assemble_study.output.folds,
    output:
        folder="work/{study}/fits/{model}/{fold}/.finished",
    log:
        "work/{study}/logs/fit/{model}/{fold}.log",
    benchmark:
        "work/{study}/logs/fit/{model}/{fold}.benchmark.tsv"
    priority: fit_priority
    conda:
        "../envs/models.yaml"
    threads: fit_threads
    resources:
        mem_mb=scaled(2000, 100),
        runtime=scaled(10, 1),
    params:
        settings=fit_settings,
    script:
        "../scripts/fit.py"


rule refit_model:
    input:
        records=rules.assemble_study.output.records,
        folds=rules.assemble_study.output.folds,
    output:
        risks="work/{study}/refits/{model}/{batch}.parquet",
    log:
        "work/{study}/logs/refit/{model}/{batch}.log",
    benchmark:
        "work/{study}/logs/refit/{model}/{batch}.benchmark.tsv"
    conda:
        "../envs/models.yaml"
    threads: 1
    resources:
        mem_mb=scaled(2000, 100),
        runtime=scaled(30, 20),
    params:
        settings=refit_settings,
    script:
        "../scripts/refit.py"


rule collect_predictions:
    input:
        records=rules.assemble_study.output.records,
        folds=rules.assemble_study.output.folds,
        fits=each_fit,
    output:
        predictions="work/{study}/predictions.parquet",
        folder="work/{study}/equations/.finished",
    log:
        "work/{study}/logs/predict.log",
    benchmark:
        "work/{study}/logs/predict.benchmark.tsv"
    conda:
        "../envs/models.yaml"
    threads: 1
    resources:
        mem_mb=scaled(2000, 60),
        runtime=scaled(10, 0.1),
    params:
        settings=study_settings("predict", jobs.collect),
    script:
        "../scripts/predict.py"
