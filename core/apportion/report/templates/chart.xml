{#- A turn of -1000 degrees is "automatic", without which LibreOffice skips no label. -#}
{#- DrawingML fixes the order of every element's children: see dml-chart.xsd in ECMA-376. -#}
{%- macro font(colour="ink", turn=none) -%}
<a:bodyPr{% if turn is not none %} rot="{{ turn * 60000 }}" vert="horz"{% endif %}/><a:lstStyle/>
<a:p><a:pPr><a:defRPr sz="{{ (100 * chart.size) | int }}" b="0">{{ canvas.fill_xml(colour) | safe }}</a:defRPr></a:pPr>
{%- endmacro -%}
{%- macro text_style(colour="ink", turn=none) -%}
<c:txPr>{{ font(colour, turn) }}<a:endParaRPr lang="en-US"/></a:p></c:txPr>
{%- endmacro -%}
{%- macro rich(text, colour="ink", turn=none) -%}
<c:tx><c:rich>{{ font(colour, turn) | replace("<a:bodyPr" | safe, '<a:bodyPr wrap="none"' | safe) }}<a:r><a:rPr lang="en-US" sz="{{ (100 * chart.size) | int }}" b="0">{{ canvas.fill_xml(colour) | safe }}</a:rPr><a:t>{{ text }}</a:t></a:r></a:p></c:rich></c:tx>
{%- endmacro -%}
{%- macro look(fill, line=none) -%}
<c:spPr>{{ canvas.fill_xml(fill) | safe }}{{ canvas.line_xml(*(line or (none,))) | safe }}</c:spPr>
{%- endmacro -%}
{%- macro stroke(line) -%}
<c:spPr>{{ canvas.line_xml(*(line or (none,))) | safe }}</c:spPr>
{%- endmacro -%}
{%- macro numbers(address, values, form="General") -%}
<c:numRef><c:f>{{ address }}</c:f><c:numCache><c:formatCode>{{ form }}</c:formatCode><c:ptCount val="{{ values | length }}"/>
{%- for value in values %}{% if finite(value) %}<c:pt idx="{{ loop.index0 }}"><c:v>{{ value }}</c:v></c:pt>{% endif %}{% endfor -%}
</c:numCache></c:numRef>
{%- endmacro -%}
{%- macro texts(address, values) -%}
<c:strRef><c:f>{{ address }}</c:f><c:strCache><c:ptCount val="{{ values | length }}"/>
{%- for value in values %}<c:pt idx="{{ loop.index0 }}"><c:v>{{ value }}</c:v></c:pt>{% endfor -%}
</c:strCache></c:strRef>
{%- endmacro -%}
{%- macro place(box, inner=false) -%}
<c:layout><c:manualLayout>{% if inner %}<c:layoutTarget val="inner"/>{% endif %}<c:xMode val="edge"/><c:yMode val="edge"/>
<c:x val="{{ (box.left - chart.frame.left) / chart.frame.width }}"/><c:y val="{{ (box.top - chart.frame.top) / chart.frame.height }}"/>
<c:w val="{{ box.width / chart.frame.width }}"/><c:h val="{{ box.height / chart.frame.height }}"/></c:manualLayout></c:layout>
{%- endmacro -%}
{%- macro shows(value) -%}
<c:showLegendKey val="0"/><c:showVal val="{{ value }}"/><c:showCatName val="0"/><c:showSerName val="0"/><c:showPercent val="0"/><c:showBubbleSize val="0"/>
{%- endmacro -%}
{%- macro marker(symbol, size, colour) -%}
<c:marker>{% if size %}<c:symbol val="{{ symbol.removesuffix('-open') }}"/><c:size val="{{ [[size | round | int, 2] | max, 72] | min }}"/>
{{ look(none if symbol.endswith("-open") else colour, (colour, 1)) }}{% else %}<c:symbol val="none"/>{% endif %}</c:marker>
{%- endmacro -%}

{%- macro one_series(series, index, categories) -%}
{%- set x = chart.column(series.name ~ ": x", series.x)[1] if series.kind == "scatter" else none %}
{%- set header, body = chart.column(series.name, series.values) %}
<c:ser><c:idx val="{{ index }}"/><c:order val="{{ index }}"/><c:tx>{{ texts(header, [series.name]) }}</c:tx>
{%- if series.kind in ("area", "bar") %}
  {{ look(series.fill) }}
  {%- if series.kind == "bar" %}<c:invertIfNegative val="0"/>
    {%- set usual = series.fill %}
    {%- for fill in series.fills %}{% if fill != usual %}
    <c:dPt><c:idx val="{{ loop.index0 }}"/><c:invertIfNegative val="0"/>{{ look(fill) }}</c:dPt>
    {%- endif %}{% endfor %}
  {%- endif %}
{%- else %}
  {%- set usual = (series.markers[-1] if series.markers else ("none", 0)) + (series.fills[-1],) %}
  {{ stroke(series.line) }}{{ marker(*usual) }}
  {%- for symbol, size in series.markers %}{% if (symbol, size, series.fills[loop.index0]) != usual %}
  <c:dPt><c:idx val="{{ loop.index0 }}"/>{{ marker(symbol, size, series.fills[loop.index0]) }}{{ stroke(series.line) }}</c:dPt>
  {%- endif %}{% endfor %}
{%- endif %}
{%- if series.label_format %}
  <c:dLbls><c:numFmt formatCode="{{ series.label_format }}" sourceLinked="0"/>{{ look(none) }}{{ text_style() }}<c:dLblPos val="{{ series.label_places[0] }}"/>{{ shows(1) }}</c:dLbls>
{%- elif series.labels | select | list %}
  <c:dLbls>
  {%- for label in series.labels %}{% if label %}
  <c:dLbl><c:idx val="{{ loop.index0 }}"/>{{ rich(label) }}<c:dLblPos val="{{ series.label_places[loop.index0 % series.label_places | length] }}"/>{{ shows(1) }}</c:dLbl>
  {%- endif %}{% endfor %}
  {{ text_style() }}{{ shows(0) }}</c:dLbls>
{%- endif %}
{%- for axis, (below, above) in series.whiskers.items() %}
  <c:errBars>{% if series.kind != "bar" %}<c:errDir val="{{ axis }}"/>{% endif %}<c:errBarType val="both"/><c:errValType val="cust"/><c:noEndCap val="1"/>
  <c:plus>{{ numbers(chart.column(series.name ~ ": interval above", above)[1], above) }}</c:plus>
  <c:minus>{{ numbers(chart.column(series.name ~ ": interval below", below)[1], below) }}</c:minus>
  {{ stroke(("quiet" if series.kind == "bar" else series.fill, 1.25)) }}</c:errBars>
{%- endfor %}
{%- if x %}
  <c:xVal>{{ numbers(x, series.x) }}</c:xVal><c:yVal>{{ numbers(body, series.values) }}</c:yVal>
{%- else %}
  <c:cat>{{ categories }}</c:cat><c:val>{{ numbers(body, series.values) }}</c:val>
{%- endif %}
{%- if series.kind in ("line", "scatter") %}<c:smooth val="0"/>{% endif %}
</c:ser>
{%- endmacro -%}

{%- macro title(text, side) -%}
{%- if text and chart.has_titles %}<c:title>{{ rich(text, "quiet", -90 if side == "l" else 0) }}<c:overlay val="0"/></c:title>{% endif %}
{%- endmacro -%}
{%- macro value_axis(scale, id, other, side, gridlines) -%}
<c:valAx><c:axId val="{{ id }}"/><c:scaling><c:orientation val="minMax"/><c:max val="{{ scale.high }}"/><c:min val="{{ scale.low }}"/></c:scaling>
<c:delete val="0"/><c:axPos val="{{ side }}"/>{% if gridlines %}<c:majorGridlines>{{ stroke(("faint", 0.5)) }}</c:majorGridlines>{% endif %}
{{ title(scale.axis.title, side) }}<c:numFmt formatCode="{{ scale.tick_format }}" sourceLinked="0"/>
<c:majorTickMark val="none"/><c:minorTickMark val="none"/><c:tickLblPos val="{{ 'nextTo' if is_flipped else 'low' }}"/>
{{ stroke(none if gridlines else ("quiet", 0.5)) }}{{ text_style("quiet", 0) }}
<c:crossAx val="{{ other }}"/><c:crosses val="{{ 'max' if is_flipped else 'autoZero' }}"/>
<c:crossBetween val="{{ 'between' if has_slots else 'midCat' }}"/><c:majorUnit val="{{ scale.step }}"/></c:valAx>
{%- endmacro -%}

{%- set along = chart.along %}
{%- set has_categories = along.labels is defined %}
{%- set is_flipped = has_categories and along.is_reversed %}
{%- set has_slots = has_categories and along.has_slots %}
{%- set categories %}
{%- if has_categories %}
{%- set address = chart.column(along.title, along.labels, along.date_format and "yyyy-mm-dd")[1] %}
{{ numbers(address, along.labels, along.date_format) if along.date_format else texts(address, along.labels) }}
{%- endif %}
{%- endset -%}
<c:chartSpace xmlns:c="http://schemas.openxmlformats.org/drawingml/2006/chart" xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">
<c:date1904 val="0"/><c:roundedCorners val="0"/>
<c:chart><c:autoTitleDeleted val="1"/>
<c:plotArea>{{ place(chart.plot, inner=true) }}
{%- for kind, members in every | groupby("kind") %}
<c:{{ kind }}Chart>
  {%- if kind == "bar" %}<c:barDir val="{{ 'bar' if chart.is_horizontal else 'col' }}"/><c:grouping val="{{ 'stacked' if chart.is_stacked else 'clustered' }}"/>
  {%- elif kind == "scatter" %}<c:scatterStyle val="lineMarker"/>
  {%- else %}<c:grouping val="{{ 'stacked' if kind == 'area' else 'standard' }}"/>{% endif %}
  <c:varyColors val="0"/>
  {%- for series in members %}{{ one_series(series, every.index(series), categories) }}{% endfor %}
  {%- if kind == "bar" %}<c:gapWidth val="{{ chart.gap }}"/><c:overlap val="{{ chart.overlap }}"/>{% endif %}
  {%- if kind == "line" %}<c:marker val="1"/>{% endif %}
  <c:axId val="1"/><c:axId val="2"/>
</c:{{ kind }}Chart>
{%- endfor %}
{%- if has_categories %}
{%- set tag, side = "dateAx" if along.date_format else "catAx", "l" if chart.is_horizontal else "b" %}
<c:{{ tag }}><c:axId val="1"/><c:scaling><c:orientation val="{{ 'maxMin' if is_flipped else 'minMax' }}"/></c:scaling>
<c:delete val="0"/><c:axPos val="{{ side }}"/>{{ title(along.title, side) }}<c:numFmt formatCode="{{ along.date_format or 'General' }}" sourceLinked="0"/>
<c:majorTickMark val="none"/><c:minorTickMark val="none"/><c:tickLblPos val="low"/>
{{ stroke(("quiet", 0.5)) }}{{ text_style("quiet" if along.date_format else "ink", -45 if along.is_slanted else -1000 if along.skip > 1 and not along.date_format else 0) }}
<c:crossAx val="2"/><c:crosses val="autoZero"/><c:auto val="0"/>
{%- if along.date_format %}
<c:lblOffset val="100"/><c:baseTimeUnit val="days"/><c:majorUnit val="{{ along.skip }}"/><c:majorTimeUnit val="{{ along.time_unit }}"/>
{%- else %}
<c:lblAlgn val="ctr"/><c:lblOffset val="100"/><c:tickLblSkip val="{{ along.skip }}"/><c:noMultiLvlLbl val="1"/>
{%- endif %}
</c:{{ tag }}>
{%- else %}
{{ value_axis(along, 1, 2, "b", false) }}
{%- endif %}
{{ value_axis(chart.measured, 2, 1, "b" if chart.is_horizontal else "l", true) }}
{{ look(none) }}
</c:plotArea>
{%- if chart.legend %}
<c:legend><c:legendPos val="{{ 'r' if chart.legend.height > chart.legend.width else 't' }}"/>
{%- for series in every %}{% if not series.in_legend %}<c:legendEntry><c:idx val="{{ loop.index0 }}"/><c:delete val="1"/></c:legendEntry>{% endif %}{% endfor %}
{{ place(chart.legend) }}<c:overlay val="0"/>{{ text_style() }}</c:legend>
{%- endif %}
<c:plotVisOnly val="1"/><c:dispBlanksAs val="gap"/></c:chart>
{{ look(none) }}{{ text_style() }}
</c:chartSpace>
