independent_variables:
- header: {name: n}
  values:
  - {low: 0, high: 10}
  - {low: 10, high: 20}
dependent_variables:
- header: {name: forward}
  qualifiers: &beams
  - {name: SQRT(S), value: 13000}
  values:
  - {value: 0.6, errors: [{symerror: 2%, label: stat}]}
  - {value: 0.4, errors: [{asymerror: {plus: 0.01, minus: -0.02}, label: stat}]}
- header: {name: central}
  qualifiers: *beams
  values:
  - {value: 0.3, errors: [{symerror: 0.01, label: stat}]}
  - {value: 0.7, errors: [{symerror: 0.01, label: stat}]}
