/* The report's style sheet.  A verdict's name is also the class that gives its colour. */
CREATE FUNCTION fairsched.report_style() RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN $css$
:root { color-scheme: light dark; --page: #f5f6f8; --panel: #fff; --ink: #1a2029; --soft: #586272; --rule: #dfe3e9;
  --main: #2c68c8; --good: #15744a; --warn: #955d00; --bad: #c1362b }
@media (prefers-color-scheme: dark) {
  :root { --page: #11151b; --panel: #1a2029; --ink: #e7ebf0; --soft: #9aa5b5; --rule: #303947;
    --main: #6ea4f7; --good: #56c793; --warn: #e7b355; --bad: #f7857a } }
.fair { --tone: var(--good) } .concentrated { --tone: var(--warn) }
.unfair { --tone: var(--bad) } .too_few_jobs { --tone: var(--soft) }

* { box-sizing: border-box; margin: 0 }
body { max-width: 66rem; margin: auto; padding: 2.25rem clamp(.75rem, 3vw, 2rem); background: var(--page);
  color: var(--ink); font: 1rem/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums }
h1 { margin: .3rem 0 .5rem; font-size: clamp(1.6rem, 5vw, 2.4rem); line-height: 1.2; letter-spacing: -.02em }
h2 { margin-bottom: .3rem; font-size: 1.3rem }
h3 { font-size: 1rem; font-weight: 600 }
i { color: var(--soft); font-style: normal; font-weight: 400 }
code { font-size: .92em }
bdi { overflow-wrap: anywhere }
header p, footer, figcaption p, .none, .legend, dt { color: var(--soft); font-size: .85rem }
header time { white-space: nowrap }
section + section, figure + section { margin-top: 3rem }
footer { max-width: 48rem; margin-top: 2rem }
.grounds { max-width: 48rem; margin-bottom: 1.5rem; font-size: 1.08rem }
.verdict { padding: .12em .7em; border-radius: 1em; background: var(--tone); color: var(--panel);
  font-size: .85rem; font-weight: 600; letter-spacing: 0; vertical-align: middle; white-space: nowrap }

.answers, .charts { display: grid; gap: .9rem; grid-template-columns: minmax(0, 1fr) }
.answer, .advice, figure, .figures { padding: 1rem 1.15rem; border: 1px solid var(--rule); border-radius: .6rem;
  background: var(--panel) }
.answer p { margin-top: .2rem; font-size: .93rem }
.answer b { color: var(--tone, var(--ink)) }
.advice { margin-bottom: .9rem; border-left: 4px solid var(--tone) }
.advice p { max-width: 48rem; margin-top: .2rem; font-size: .93rem }
.remedy { margin-top: .9rem }
.remedy h4 { color: var(--tone) }
.remedy pre { margin-top: .5rem; padding: .5rem .7rem; border-radius: .35rem; background: var(--page);
  font-size: .85rem; white-space: pre-wrap; overflow-wrap: anywhere }
.figures { display: grid; grid-template-columns: repeat(2, 1fr); gap: .7rem; margin: .9rem 0 }
.figures div { display: flex; flex-direction: column-reverse; justify-content: flex-end }
dd { font-size: 1.45rem; font-weight: 600; line-height: 1.25 }
dt i::before { content: "\b7\a0" }
figcaption { margin-bottom: .7rem }
@media (min-width: 46rem) {
  .answers, .charts { grid-template-columns: repeat(2, minmax(0, 1fr)) }
  .figures { grid-template-columns: repeat(4, 1fr) }
  .many .shares { grid-row: span 2 } .many .shares td { padding-block: .2rem }
  .many .tiers, .grants { grid-column: 1 / -1 } }

.scroll { overflow-x: auto }
table { width: 100%; border-collapse: collapse; font-size: .85rem }
th { color: var(--soft); font-weight: 400 }
th, td { padding: .1rem 0 .1rem .7rem; text-align: right; white-space: nowrap }
th:first-child, td:first-child { padding-left: 0; text-align: left }
.grants th:nth-child(-n+3), .grants td:nth-child(-n+3) { text-align: left }
td bdi { display: block; max-width: min(11rem, 24vw); overflow: hidden; text-overflow: ellipsis }
.list td { padding-block: .25rem; border-top: 1px solid var(--rule) }
.bars td:nth-child(2) { width: 100% }
.tiers i { display: block; margin-top: -.25rem; font-size: .75rem }

svg { display: block; width: 100%; overflow: visible }
.bar { height: 16px } .bar line { stroke: var(--ink); stroke-width: 2 }
.bar .got { fill: var(--main) } .bar .over { fill: var(--bad) }
.plot text { fill: var(--soft); font-size: 11.5px }
.plot polyline { fill: none; stroke-width: 2; stroke-linejoin: round }
.plot circle { fill: var(--tone); stroke: var(--panel); stroke-width: 1.5 }
.plot .grid { stroke: var(--rule) } .plot .even { stroke: var(--soft); stroke-dasharray: 2 4 }
.plot .main { stroke: var(--main); stroke-width: 2.5 } .plot .trend { stroke: var(--soft); stroke-width: 1.5 }
.plot .plain { stroke: var(--soft); stroke-width: 1.25 } .plot .jobs { fill: var(--main); opacity: .2 }
.legend { margin-top: .4rem; text-align: center }
.legend span { margin: 0 .4rem; white-space: nowrap }
.legend span::before { content: ""; display: inline-block; width: 1.1em; height: 2px; margin-right: .4em;
  background: var(--tone, var(--soft)); vertical-align: middle }
.legend .main::before { height: 3px; background: var(--main) }
.legend .dot::before { width: .6em; height: .6em; border-radius: 50% }
.legend .due::before { height: 0; border-top: 2px dashed var(--ink); background: none }

.by-project { display: grid; gap: .9rem; margin-top: .9rem;
  grid-template-columns: repeat(auto-fill, minmax(min(18rem, 100%), 1fr)) }
.projects { grid-column: 1 / -1 }
.project h3 { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.project .plot text { font-size: 14px }
.plot .due { stroke: var(--ink); stroke-dasharray: 5 4 }
$css$;
COMMENT ON FUNCTION fairsched.report_style IS 'Internal: the report''s style sheet';
