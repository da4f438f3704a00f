"""What the smooth model is, apart from how it is fitted.

`density` is its log density and `priors` holds every prior. A driver's effect is `adstock`, then
`saturation`; time's is `seasonality`; and `likelihood` is the noise around their sum.
"""
