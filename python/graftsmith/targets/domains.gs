# A target that declares no kernel supports every operator that has a rule, except in these domains. Each is one
# compiler's own language.
def private_domains = ["relax"]
