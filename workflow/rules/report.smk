"""From records to what people read. Nothing here trains, or needs data."""


rule table:
    """Write a table as LaTeX and CSV."""
    localrule: True
    input:
        part_inputs("table"),
    output:
        report(f"{REPORT}/tables/{{name}}.tex", category="Tables"),
        report(f"{REPORT}/tables/{{name}}.csv", category="Tables"),
    log:
        f"{LOGS}/table/{{name}}.log",
    benchmark:
        f"{LOGS}/table/{{name}}.tsv"
    threads: one_core()
    resources:
        runtime=10,
    shell:
        stage("table {wildcards.name:q}")


rule figure:
    """Draw a figure."""
    localrule: True
    input:
        part_inputs("figure"),
    output:
        report(f"{REPORT}/figures/{{name}}.png", category="Figures"),
        f"{REPORT}/figures/{{name}}.pdf",
    log:
        f"{LOGS}/figure/{{name}}.log",
    benchmark:
        f"{LOGS}/figure/{{name}}.tsv"
    threads: one_core()
    resources:
        runtime=10,
    shell:
        stage("figure {wildcards.name:q}")


rule report:
    """Judge the claims, and gather everything into one page and one PDF."""
    localrule: True
    input:
        report_inputs,
    output:
        report(f"{REPORT}/index.html", category="Report"),
        report(f"{REPORT}/claims.csv", category="Report"),
    log:
        f"{LOGS}/report/index.log",
    benchmark:
        f"{LOGS}/report/index.tsv"
    threads: one_core()
    resources:
        runtime=10,
    shell:
        stage("report")


rule target_page:
    """Gather the tables and figures of a target of your own into its page, LaTeX and PDF."""
    localrule: True
    input:
        page_inputs,
    output:
        report(f"{REPORT}/{{target}}.html", category="Report"),
        f"{REPORT}/{{target}}.tex",
        f"{REPORT}/{{target}}.bib",
    wildcard_constraints:
        target=r"(?!index\.html)[^/]+",
    log:
        f"{LOGS}/target_page/{{target}}.log",
    benchmark:
        f"{LOGS}/target_page/{{target}}.tsv"
    threads: one_core()
    resources:
        runtime=10,
    shell:
        stage("page {wildcards.target:q}")
