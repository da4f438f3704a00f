"""What a fitted smooth model counterfactuals: counterfactuals, forecasts and summaries."""
