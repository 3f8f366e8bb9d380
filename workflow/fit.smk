rule fit_model:
    input:
        records=rules.assemble_study.output.records,
        folds=rules.assemble_study.output.folds,
    output:
        folder="work/{study}/fits/{model}/{fold}/.finished",
    log:
        "work/{study}/logs/fit/{model}/{fold}.log",
    priority: fit_priority
    conda:
        "../envs/models.yaml"
    threads: fit_threads
    resources:
        mem_mb=scaled(2000, 100),
        runtime=scaled(10, 1),
    params:
        settings=fit_settings,
    shell:
        "step fit --records {input.records:q} --folds {input.folds:q} --threads {threads}"
        " --folder {output.folder:q} < {params.settings:q} 2> {log:q}"


rule refit_model:
    input:
        records=rules.assemble_study.output.records,
        folds=rules.assemble_study.output.folds,
    output:
        risks="work/{study}/refits/{model}/{batch}.npy",
    log:
        "work/{study}/logs/refit/{model}/{batch}.log",
    conda:
        "../envs/models.yaml"
    threads: 1
    resources:
        mem_mb=scaled(2000, 100),
        runtime=scaled(30, 20),
    params:
        settings=refit_settings,
    shell:
        "step refit --records {input.records:q} --folds {input.folds:q} --risks {output.risks:q}"
        " < {params.settings:q} 2> {log:q}"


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
    conda:
        "../envs/models.yaml"
    threads: 1
    resources:
        mem_mb=scaled(2000, 60),
        runtime=scaled(10, 0.1),
    params:
        settings=lambda wildcards: jobs.settings_file("predict", jobs.collect(PLAN.studies[wildcards.study])),
    shell:
        "step predict --records {input.records:q} --folds {input.folds:q} --fits {input.fits:q}"
        " --predictions {output.predictions:q} --folder {output.folder:q} < {params.settings:q} 2> {log:q}"
