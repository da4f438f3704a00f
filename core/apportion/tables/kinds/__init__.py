"""What a column holds, from its name and its values: the one place where that is guessed.

Pages, commands and Python all ask here, so they guess alike.

| To find out                                               | See              |
|-----------------------------------------------------------|------------------|
| The words that guesses share, and how a name is matched   | `vocabulary`     |
| Spend, other money, exposure, price, rate or amount       | `quantities`     |
| An identifier, a user or a name                           | `identifiers`    |
| A period's length, its start or end, and a week numbering | `period_names`   |
| The column that dates the rows                            | `date_columns`   |
| Whether a blank or a missing row is zero or unknown       | `missing_values` |
| An export's campaigns, spend and results                  | `exports`        |
| Rows and amounts that state again what others do          | `restatements`   |
| The cost of a driver, and the spend behind an exposure    | `costs`          |
| The control arm, and the units that were treated          | `treatments`     |
| How many people a row of totals stands for                | `sample_sizes`   |
| A survey's non-answers, and the order of its scales       | `survey_answers` |
| Target, drivers and confounders                           | `driver_roles`   |
| User, time, channel and conversion                        | `journey_roles`  |
| Unit, period, metric, start and instrument                | `impact_roles`   |

To teach every guess a new word for spend, sales or a week, add it to `vocabulary`. A word that
only one guess looks for stands beside that guess.
"""
