"""How the smooth model is fitted. `fit` runs the steps.

`model_selection` finds each form's terms and posterior mode by `gauss_newton`, and `gibbs` then
samples the drivers' curves.
"""
