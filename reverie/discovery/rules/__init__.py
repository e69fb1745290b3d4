"""Horn rules between binary relations: mining, link prediction and auditing.

`fitting.fit_rules` turns a `graph.Graph` into a `model.RuleModel`, which `audit.audit_facts` uses
to list suspect and missing facts. Entities and relations are opaque integer ids.
"""
