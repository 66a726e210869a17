/*
 * How the report writes names, numbers and times.  No format here follows the
 * session's locale, DateStyle or TimeZone.
 */
CREATE FUNCTION fairsched.report_escape(plain text) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT
    RETURN pg_catalog.regexp_replace(
               pg_catalog.replace(pg_catalog.replace(pg_catalog.replace(plain, '&', '&amp;'), '<', '&lt;'),
                                  '>', '&gt;'),
               E'[\\x01-\\x1f\\x7f]', '&#xfffd;', 'g');
COMMENT ON FUNCTION fairsched.report_escape IS 'Internal: plain text as HTML text';

CREATE FUNCTION fairsched.report_name(name text) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT
    RETURN '<bdi>' || fairsched.report_escape(name) || '</bdi>';
COMMENT ON FUNCTION fairsched.report_name IS
    'Internal: a name as HTML text, which can neither add markup nor reverse what follows it';

CREATE FUNCTION fairsched.report_number(amount float8, decimals integer DEFAULT 0) RETURNS text
    LANGUAGE sql STABLE
    RETURN COALESCE(pg_catalog.to_char(amount::numeric, 'FM999,999,999,999,999,999,990'
                                       || pg_catalog.rtrim('.' || pg_catalog.repeat('0', decimals), '.')), '&ndash;');
COMMENT ON FUNCTION fairsched.report_number IS 'Internal: a number with its thousands marked; a dash for NULL';

CREATE FUNCTION fairsched.report_count(amount float8, noun text) RETURNS text
    LANGUAGE sql STABLE
    RETURN fairsched.report_number(amount) || ' ' || noun || CASE WHEN amount = 1 THEN '' ELSE 's' END;
COMMENT ON FUNCTION fairsched.report_count IS 'Internal: so many things, such as "1 job" or "2 jobs"';

CREATE FUNCTION fairsched.report_percent(fraction float8) RETURNS text
    LANGUAGE sql STABLE
    RETURN fairsched.report_number(100 * fraction,
                                   CASE WHEN fraction > 0 AND fraction < 0.9995
                                        THEN LEAST(GREATEST(-1 - pg_catalog.floor(pg_catalog.log(fraction)), 1), 6)
                                        ELSE 0
                                   END::integer) || '%';
COMMENT ON FUNCTION fairsched.report_percent IS 'Internal: a percentage, to two significant digits or more';

CREATE FUNCTION fairsched.report_time(at timestamptz, pattern text DEFAULT 'YYYY-MM-DD HH24:MI:SS') RETURNS text
    LANGUAGE sql STABLE
    RETURN pg_catalog.to_char(at AT TIME ZONE 'UTC', pattern);
COMMENT ON FUNCTION fairsched.report_time IS 'Internal: an instant, in UTC';

CREATE FUNCTION fairsched.report_duration(span interval) RETURNS text
    LANGUAGE sql STABLE
    RETURN (SELECT fairsched.report_count(pg_catalog.round(seconds / length), unit)
            FROM pg_catalog.date_part('epoch', span) seconds,
                 (VALUES (86400, 'day'), (3600, 'hour'), (60, 'minute'), (1, 'second'), (0.001, 'millisecond'))
                     units (length, unit)
            WHERE seconds >= 2 * length OR seconds = length OR unit = 'millisecond'
            ORDER BY length DESC
            LIMIT 1);
COMMENT ON FUNCTION fairsched.report_duration IS 'Internal: a span, rounded to its largest unit';

CREATE FUNCTION fairsched.report_seconds(seconds float8) RETURNS text
    LANGUAGE sql STABLE
    RETURN CASE WHEN seconds BETWEEN 0.1 AND 10 THEN fairsched.report_number(seconds, 1) || ' seconds'
                ELSE fairsched.report_duration(pg_catalog.make_interval(secs => seconds))
           END;
COMMENT ON FUNCTION fairsched.report_seconds IS 'Internal: a measured time, to about two digits';

CREATE FUNCTION fairsched.report_verdict(verdict text) RETURNS text
    LANGUAGE sql STABLE
    RETURN pg_catalog.format('<span class="verdict %s">%s</span>', verdict, pg_catalog.replace(verdict, '_', ' '));
COMMENT ON FUNCTION fairsched.report_verdict IS 'Internal: a verdict, as a badge';

CREATE FUNCTION fairsched.report_row(VARIADIC cells text[]) RETURNS text
    LANGUAGE sql STABLE
    RETURN '<tr><td>' || pg_catalog.array_to_string(cells, '</td><td>', '') || E'</td></tr>\n';
COMMENT ON FUNCTION fairsched.report_row IS 'Internal: a row of a table';

CREATE FUNCTION fairsched.report_table(class text, headings text[], body text) RETURNS text
    LANGUAGE sql STABLE
    RETURN CASE WHEN body IS NULL THEN '<p class="none">None.</p>'
                ELSE pg_catalog.format(E'<div class="scroll"><table class="%s"><thead><tr><th>%s</th></tr></thead>\n'
                                       '<tbody>%s</tbody></table></div>',
                                       class, pg_catalog.array_to_string(headings, '</th><th>'), body)
           END;
COMMENT ON FUNCTION fairsched.report_table IS 'Internal: a table, or a word to say that it has no rows';

CREATE FUNCTION fairsched.report_panel(class text, title text, caption text, body text) RETURNS text
    LANGUAGE sql STABLE
    RETURN pg_catalog.format(E'<figure class="%s"><figcaption><h3>%s</h3><p>%s</p></figcaption>\n%s</figure>\n',
                             class, title, caption, body);
COMMENT ON FUNCTION fairsched.report_panel IS 'Internal: a chart or a table under its title';
