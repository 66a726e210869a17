--
-- PostgreSQL database dump
--

\restrict d2N0f07mUm1wWXnXq3LCYSy7vAJXaRgLRHiJXeKMZvqMHbG6Kc5Lm9oskom7FEX

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Data for Name: deferred_verdicts; Type: TABLE DATA; Schema: fairsched; Owner: nobody
--

INSERT INTO fairsched.deferred_verdicts (assignment_id, outcome, node_id, node_key) VALUES (6, 'completed', 'first', 3);


--
-- Data for Name: ended_leases; Type: TABLE DATA; Schema: fairsched; Owner: nobody
--

INSERT INTO fairsched.ended_leases (job_id, assignment_id, assigned_at, ended_at, node_key, attempt, lease_id, cost, weight, reputation, recent_jobs_count, standing, waited, place_in_line, in_cooldown, answered, outcome, strategy, reason, queue, node_id, account, stream, error) VALUES (2, 2, '2026-12-25 12:45:13.729741+00', '2026-12-25 12:45:13.729964+00', 2, 1, '00000000-0000-8002-b241-83a414019163', 1, 2, 50, 0, 0.5, '00:00:00.016609', 1, false, true, 'completed', 'balanced', 'first_in_line', 'render', 'worker', 'Zoë', 'frames', NULL);
INSERT INTO fairsched.ended_leases (job_id, assignment_id, assigned_at, ended_at, node_key, attempt, lease_id, cost, weight, reputation, recent_jobs_count, standing, waited, place_in_line, in_cooldown, answered, outcome, strategy, reason, queue, node_id, account, stream, error) VALUES (5, 5, '2026-12-25 12:45:13.758969+00', '2026-12-25 12:45:13.759009+00', 2, 1, '00000000-0000-8005-9927-af8aac1831e1', 1, 2.0025, 50.25, 2.999994233067719, 2.4968731795502332, '00:00:00.045837', 1, true, false, 'failed', 'balanced', 'first_in_line', 'render', 'worker', 'Zoë', 'frames', 'out of memory');
INSERT INTO fairsched.ended_leases (job_id, assignment_id, assigned_at, ended_at, node_key, attempt, lease_id, cost, weight, reputation, recent_jobs_count, standing, waited, place_in_line, in_cooldown, answered, outcome, strategy, reason, queue, node_id, account, stream, error) VALUES (8, 7, '2026-12-25 12:45:13.75996+00', '2026-12-25 12:45:13.760007+00', 3, 1, '00000000-0000-8008-8008-9e8675ed1a2a', 1, 1, 50, 0.999999898709908, 2.9999997075284095, '00:00:00.045932', 1, true, true, 'pending', 'balanced', 'first_in_line', 'checked', 'first', 'first', NULL, NULL);
INSERT INTO fairsched.ended_leases (job_id, assignment_id, assigned_at, ended_at, node_key, attempt, lease_id, cost, weight, reputation, recent_jobs_count, standing, waited, place_in_line, in_cooldown, answered, outcome, strategy, reason, queue, node_id, account, stream, error) VALUES (7, 6, '2026-12-25 12:45:13.759434+00', '2026-12-25 12:45:13.759485+00', 3, 1, '00000000-0000-8007-8f31-e30d8f646c35', 1, 1, 50, 0, 1, '00:00:00.045406', 1, false, true, 'completed', 'balanced', 'first_in_line', 'checked', 'first', 'first', NULL, NULL);
INSERT INTO fairsched.ended_leases (job_id, assignment_id, assigned_at, ended_at, node_key, attempt, lease_id, cost, weight, reputation, recent_jobs_count, standing, waited, place_in_line, in_cooldown, answered, outcome, strategy, reason, queue, node_id, account, stream, error) VALUES (7, 8, '2026-12-25 12:45:13.870729+00', '2026-12-25 12:45:13.870998+00', 4, 1, '00000000-0000-8007-bf20-feee78d1c0d0', 1, 1, 50, 0, 2.999957375935429, '00:00:00.156701', 1, false, true, 'completed', 'balanced', 'first_in_line', 'checked', 'second', 'second', NULL, NULL);


--
-- Data for Name: events; Type: TABLE DATA; Schema: fairsched; Owner: nobody
--

INSERT INTO fairsched.events (at, kind, node_id, queue, actor, detail, event_id) VALUES ('2026-12-25 12:45:13.706299+00', 'create_queue', NULL, 'render', 'nobody', '{"max_attempts": 1}', 2);
INSERT INTO fairsched.events (at, kind, node_id, queue, actor, detail, event_id) VALUES ('2026-12-25 12:45:13.706683+00', 'create_queue', NULL, 'checked', 'nobody', '{"quorum": 2}', 3);
INSERT INTO fairsched.events (at, kind, node_id, queue, actor, detail, event_id) VALUES ('2026-12-25 12:45:13.75514+00', 'alter_node', 'worker', NULL, 'nobody', '{"max_in_flight": 8}', 4);


--
-- Data for Name: job_answers; Type: TABLE DATA; Schema: fairsched; Owner: nobody
--

INSERT INTO fairsched.job_answers (job_id, assignment_id, node_key, account, result, answered_at, spot_checked) VALUES (8, 7, 3, 'first', '43', '2026-12-25 12:45:13.760007+00', false);


--
-- Data for Name: job_keys; Type: TABLE DATA; Schema: fairsched; Owner: nobody
--

INSERT INTO fairsched.job_keys (idempotency_key, queue, owner, job_id) VALUES ('once', 'default', 'science', 9);


--
-- Data for Name: job_records; Type: TABLE DATA; Schema: fairsched; Owner: nobody
--

INSERT INTO fairsched.job_records (job_id, stream, stream_index, submitted_at, place, cost, owner, priority, quorum, copies, spot_checked, queue, payload, lease_duration, max_attempts, idempotency_key, attempts, failures, expiries, rejections, failed_by, lost_by, error) VALUES (2, 'frames', 0, '2026-12-25 12:45:13.713132+00', 851517913713132, 1, 'science', NULL, 1, 1, false, 'render', '0', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO fairsched.job_records (job_id, stream, stream_index, submitted_at, place, cost, owner, priority, quorum, copies, spot_checked, queue, payload, lease_duration, max_attempts, idempotency_key, attempts, failures, expiries, rejections, failed_by, lost_by, error) VALUES (3, 'frames', 1, '2026-12-25 12:45:13.713132+00', 851517913713132, 1, 'science', NULL, 1, 1, false, 'render', '1', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO fairsched.job_records (job_id, stream, stream_index, submitted_at, place, cost, owner, priority, quorum, copies, spot_checked, queue, payload, lease_duration, max_attempts, idempotency_key, attempts, failures, expiries, rejections, failed_by, lost_by, error) VALUES (4, 'frames', 2, '2026-12-25 12:45:13.713132+00', 851517913713132, 1, 'science', NULL, 1, 1, false, 'render', '2', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO fairsched.job_records (job_id, stream, stream_index, submitted_at, place, cost, owner, priority, quorum, copies, spot_checked, queue, payload, lease_duration, max_attempts, idempotency_key, attempts, failures, expiries, rejections, failed_by, lost_by, error) VALUES (6, 'frames', 4, '2026-12-25 12:45:13.713132+00', 851517913713132, 1, 'science', NULL, 1, 1, false, 'render', '4', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO fairsched.job_records (job_id, stream, stream_index, submitted_at, place, cost, owner, priority, quorum, copies, spot_checked, queue, payload, lease_duration, max_attempts, idempotency_key, attempts, failures, expiries, rejections, failed_by, lost_by, error) VALUES (9, NULL, NULL, '2026-12-25 12:45:13.714333+00', 851517913714333, 1, 'science', NULL, 1, 1, false, 'default', '"keyed"', NULL, NULL, 'once', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO fairsched.job_records (job_id, stream, stream_index, submitted_at, place, cost, owner, priority, quorum, copies, spot_checked, queue, payload, lease_duration, max_attempts, idempotency_key, attempts, failures, expiries, rejections, failed_by, lost_by, error) VALUES (10, NULL, NULL, '2026-12-25 12:45:13.715347+00', 4007191513714866, 1, 'science', NULL, 1, 1, false, 'default', '"later"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO fairsched.job_records (job_id, stream, stream_index, submitted_at, place, cost, owner, priority, quorum, copies, spot_checked, queue, payload, lease_duration, max_attempts, idempotency_key, attempts, failures, expiries, rejections, failed_by, lost_by, error) VALUES (11, NULL, NULL, '2026-12-25 12:45:13.716031+00', 851517913716031, 1, 'science', NULL, 1, 1, false, 'default', '"cancelled"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO fairsched.job_records (job_id, stream, stream_index, submitted_at, place, cost, owner, priority, quorum, copies, spot_checked, queue, payload, lease_duration, max_attempts, idempotency_key, attempts, failures, expiries, rejections, failed_by, lost_by, error) VALUES (12, NULL, NULL, '2026-12-25 12:45:13.722207+00', 851517973722207, 1, 'science', -1, 1, 1, false, 'default', '["c4ca4238a0b923820dcc509a6f75849b", "c81e728d9d4c2f636f067f89cc14862c", "eccbc87e4b5ce2fe28308fd9f2a7baf3", "a87ff679a2f3e71d9181a67b7542122c", "e4da3b7fbbce2345d7772b0674a318d5", "1679091c5a880faf6fb5e6087eb1b2dc", "8f14e45fceea167a5a36dedd4bea2543", "c9f0f895fb98ab9159f51fd0297e236d", "45c48cce2e2d7fbdea1afc51c7c6ad26", "d3d9446802a44259755d38e6d163e820", "6512bd43d9caa6e02c990b0a82652dca", "c20ad4d76fe97759aa27a0c99bff6710", "c51ce410c124a10e0db5e4b97fc2af39", "aab3238922bcc25a6f606eb525ffdc56", "9bf31c7ff062936a96d3c8bd1f8f2ff3", "c74d97b01eae257e44aa9d5bade97baf", "70efdf2ec9b086079795c442636b55fb", "6f4922f45568161a8cdf4ad2299f6d23", "1f0e3dad99908345f7439f8ffabdffc4", "98f13708210194c475687be6106a3b84", "3c59dc048e8850243be8079a5c74d079", "b6d767d2f8ed5d21a44b0e5886680cb9", "37693cfc748049e45d87b8c7d8b9aacd", "1ff1de774005f8da13f42943881c655f", "8e296a067a37563370ded05f5a3bf3ec", "4e732ced3463d06de0ca9a15b6153677", "02e74f10e0327ad868d138f2b4fdd6f0", "33e75ff09dd601bbe69f351039152189", "6ea9ab1baa0efb9e19094440c317e21b", "34173cb38f07f89ddbebc2ac9128303f", "c16a5320fa475530d9583c34fd356ef5", "6364d3f0f495b6ab9dcf8d3b5c6e0b01", "182be0c5cdcd5072bb1864cdee4d3d6e", "e369853df766fa44e1ed0ff613f563bd", "1c383cd30b7c298ab50293adfecb7b18", "19ca14e7ea6328a42e0eb13d585e4c22", "a5bfc9e07964f8dddeb95fc584cd965d", "a5771bce93e200c36f7cd9dfd0e5deaa", "d67d8ab4f4c10bf22aa353e27879133c", "d645920e395fedad7bbbed0eca3fe2e0", "3416a75f4cea9109507cacd8e2f2aefc", "a1d0c6e83f027327d8461063f4ac58a6", "17e62166fc8586dfa4d1bc0e1742c08b", "f7177163c833dff4b38fc8d2872f1ec6", "6c8349cc7260ae62e3b1396831a8398f", "d9d4f495e875a2e075a1a4a6e1b9770f", "67c6a1e7ce56d3d6fa748ab6d9af3fd7", "642e92efb79421734881b53e1e1b18b6", "f457c545a9ded88f18ecee47145a72c0", "c0c7c76d30bd3dcaefc96f40275bdc0a", "2838023a778dfaecdc212708f721b788", "9a1158154dfa42caddbd0694a4e9bdc8", "d82c8d1619ad8176d665453cfb2e55f0", "a684eceee76fc522773286a895bc8436", "b53b3a3d6ab90ce0268229151c9bde11", "9f61408e3afb633e50cdf1b20de6f466", "72b32a1f754ba1c09b3695e0cb6cde7f", "66f041e16a60928b05a7e228a89c3799", "093f65e080a295f8076b1c5722a46aa2", "072b030ba126b2f4b2374f342be9ed44", "7f39f8317fbdb1988ef4c628eba02591", "44f683a84163b3523afe57c2e008bc8c", "03afdbd66e7929b125f8597834fa83a4", "ea5d2f1c4608232e07d3aa3d998e5135", "fc490ca45c00b1249bbe3554a4fdf6fb", "3295c76acbf4caaed33c36b1b5fc2cb1", "735b90b4568125ed6c3f678819b6e058", "a3f390d88e4c41f2747bfa2f1b5f87db", "14bfa6bb14875e45bba028a21ed38046", "7cbbc409ec990f19c78c75bd1e06f215", "e2c420d928d4bf8ce0ff2ec19b371514", "32bb90e8976aab5298d5da10fe66f21d", "d2ddea18f00665ce8623e36bd4e3c7c5", "ad61ab143223efbc24c7d2583be69251", "d09bf41544a3365a46c9077ebb5e35c3", "fbd7939d674997cdb4692d34de8633c4", "28dd2c7955ce926456240b2ff0100bde", "35f4a8d465e6e1edc05f3d8ab658c551", "d1fe173d08e959397adf34b1d77e88d7", "f033ab37c30201f73f142449d037028d", "43ec517d68b6edd3015b3edc9a11367b", "9778d5d219c5080b9a6a17bef029331c", "fe9fc289c3ff0af142b6d3bead98a923", "68d30a9594728bc39aa24be94b319d21", "3ef815416f775098fe977004015c6193", "93db85ed909c13838ff95ccfa94cebd9", "c7e1249ffc03eb9ded908c236bd1996d", "2a38a4a9316c49e5a833517c45d31070", "7647966b7343c29048673252e490f736", "8613985ec49eb8f757ae6439e879bb2a", "54229abfcfa5649e7003b83dd4755294", "92cc227532d17e56e07902b254dfad10", "98dce83da57b0395e163467c9dae521b", "f4b9ec30ad9f68f89b29639786cb62ef", "812b4ba287f5ee0bc9d43bbf5bbe87fb", "26657d5ff9020d2abefe558796b99584", "e2ef524fbf3d9fe611d5a8e90fefdc9c", "ed3d2c21991e3bef5e069713af9fa6ca", "ac627ab1ccbdb62ec96e702f07f6425b", "f899139df5e1059396431415e770c6dd", "38b3eff8baf56627478ec76a704e9b52", "ec8956637a99787bd197eacd77acce5e", "6974ce5ac660610b44d9b9fed0ff9548", "c9e1074f5b3f9fc8ea15d152add07294", "65b9eea6e1cc6bb9f0cd2a47751a186f", "f0935e4cd5920aa6c7c996a5ee53a70f", "a97da629b098b75c294dffdc3e463904", "a3c65c2974270fd093ee8a9bf8ae7d0b", "2723d092b63885e0d7c260cc007e8b9d", "5f93f983524def3dca464469d2cf9f3e", "698d51a19d8a121ce581499d7b701668", "7f6ffaa6bb0b408017b62254211691b5", "73278a4a86960eeb576a8fd4c9ec6997", "5fd0b37cd7dbbb00f97ba6ce92bf5add", "2b44928ae11fb9384c4cf38708677c48", "c45147dee729311ef5b5c3003946c48f", "eb160de1de89d9058fcb0b968dbbbd68", "5ef059938ba799aaa845e1c2e8a762bd", "07e1cd7dca89a1678042477183b7ac3f", "da4fb5c6e93e74d3df8527599fa62642", "4c56ff4ce4aaf9573aa5dff913df997a", "a0a080f42e6f13b3a2df133f073095dd", "202cb962ac59075b964b07152d234b70", "c8ffe9a587b126f152ed3d89a146b445", "3def184ad8f4755ff269862ea77393dd", "069059b7ef840f0c74a814ec9237b6ec", "ec5decca5ed3d6b8079e2e7e7bacc9f2", "76dc611d6ebaafc66cc0879c71b5db5c", "d1f491a404d6854880943e5c3cd9ca25", "9b8619251a19057cff70779273e95aa6", "1afa34a7f984eeabdbb0a7d494132ee5", "65ded5353c5ee48d0b7d48c591b8f430", "9fc3d7152ba9336a670e36d0ed79bc43", "02522a2b2726fb0a03bb19f2d8d9524d", "7f1de29e6da19d22b51c68001e7e0e54", "42a0e188f5033bc65bf8d78622277c4e", "3988c7f88ebcb58c6ce932b957b6f332", "013d407166ec4fa56eb1e1f8cbe183b9", "e00da03b685a0dd18fb6a08af0923de0", "1385974ed5904a438616ff7bdb3f7439", "0f28b5d49b3020afeecd95b4009adf4c", "a8baa56554f96369ab93e4f3bb068c22", "903ce9225fca3e988c2af215d4e544d3", "0a09c8844ba8f0936c20bd791130d6b6", "2b24d495052a8ce66358eb576b8912c8", "a5e00132373a7031000fd987a3c9f87b", "8d5e957f297893487bd98fa830fa6413", "47d1e990583c9c67424d369f3414728e", "f2217062e9a397a1dca429e7d70bc6ca", "7ef605fc8dba5425d6965fbd4c8fbe1f", "a8f15eda80c50adb0e71943adc8015cf", "37a749d808e46495a8da1e5352d03cae", "b3e3e393c77e35a4a3f3cbd1e429b5dc", "1d7f7abc18fcb43975065399b0d1e48e", "2a79ea27c279e471f4d180b08d62b00a", "1c9ac0159c94d8d0cbedc973445af2da", "6c4b761a28b734fe93831e3fb400ce87", "06409663226af2f3114485aa4e0a23b4", "140f6969d5213fd0ece03148e62e461e", "b73ce398c39f506af761d2277d853a92", "bd4c9ab730f5513206b999ec0d90d1fb", "82aa4b0af34c2313a562076992e50aa3", "0777d5c17d4066b82ab86dff8a46af6f", "fa7cdfad1a5aaf8370ebeda47a1ff1c3", "9766527f2b5d3e95d4a733fcfb77bd7e", "7e7757b1e12abcb736ab9a754ffb617a", "5878a7ab84fb43402106c575658472fa", "006f52e9102a8d3be2fe5614f42ba989", "3636638817772e42b59d74cff571fbb3", "149e9677a5989fd342ae44213df68868", "a4a042cf4fd6bfb47701cbc8a1653ada", "1ff8a7b5dc7a7d1f0ed65aaa29c04b1e", "f7e6c85504ce6e82442c770f7c8606f0", "bf8229696f7a3bb4700cfddef19fa23f", "82161242827b703e6acf9c726942a1e4", "38af86134b65d0f10fe33d30dd76442e", "96da2f590cd7246bbde0051047b0d6f7", "8f85517967795eeef66c225f7883bdcb", "8f53295a73878494e9bc8dd6c3c7104f", "045117b0e0a11a242b9765e79cbf113f", "fc221309746013ac554571fbd180e1c8", "4c5bde74a8f110656874902f07378009", "cedebb6e872f539bef8c3f919874e9d7", "6cdd60ea0045eb7a6ec44c54d29ed402", "eecca5b6365d9607ee5a9d336962c534", "9872ed9fc22fc182d371c3e9ed316094", "31fefc0e570cb3860f2a6d4b38c6490d", "9dcb88e0137649590b755372b040afad", "a2557a7b2e94197ff767970b67041697", "cfecdb276f634854f3ef915e2e980c31", "0aa1883c6411f7873cb83dacb17b0afc", "58a2fc6ed39fd083f55d4182bf88826d", "bd686fd640be98efaae0091fa301e613", "a597e50502f5ff68e3e25b9114205d4a", "0336dcbab05b9d5ad24f4333c7658a0e", "084b6fbb10729ed4da8c3d3f5a3ae7c9", "85d8ce590ad8981ca2c8286f79f59954", "0e65972dce68dad4d52d063967f0a705", "84d9ee44e457ddef7f2c4f25dc8fa865", "3644a684f98ea8fe223c713b77189a77", "757b505cfd34c64c85ca5b5690ee5293", "854d6fae5ee42911677c739ee1734486", "e2c0be24560d78c5e599c2a9c9d0bbd2", "274ad4786c3abca69fa097b85867d9a4", "eae27d77ca20db309e056e3d2dcd7d69", "7eabe3a1649ffa2b3ff8c02ebfd5659f", "69adc1e107f7f7d035d7baf04342e1ca", "091d584fced301b442654dd8c23b3fc9", "b1d10e7bafa4421218a51b1e1f1b0ba2", "6f3ef77ac0e3619e98159e9b6febf557", "eb163727917cbba1eea208541a643e74", "1534b76d325a8f591b52d302e7181331", "979d472a84804b9f647bc185a877a8b5", "ca46c1b9512a7a8315fa3c5a946e8265", "3b8a614226a953a8cd9526fca6fe9ba5", "45fbc6d3e05ebd93369ce542e8f2322d", "63dc7ed1010d3c3b8269faf0ba7491d4", "e96ed478dab8595a7dbda4cbcbee168f", "c0e190d8267e36708f955d7ab048990d", "ec8ce6abb3e952a85b8551ba726a1227", "060ad92489947d410d897474079c1477", "bcbe3365e6ac95ea2c0343a2395834dd", "115f89503138416a242f40fb7d7f338e", "13fe9d84310e77f13a6d184dbf1232f3", "d1c38a09acc34845c6be3a127a5aacaf", "9cfdf10e8fc047a44b08ed031e1f0ed1", "705f2172834666788607efbfca35afb3", "74db120f0a8e5646ef5a30154e9f6deb", "57aeee35c98205091e18d1140e9f38cf", "6da9003b743b65f4c0ccd295cc484e57", "9b04d152845ec0a378394003c96da594", "be83ab3ecd0db773eb2dc1b0a17836a1", "e165421110ba03099a1c0393373c5b43", "289dff07669d7a23de0ef88d2f7129e7", "577ef1154f3240ad5b9b413aa7346a1e", "01161aaa0b6d1345dd8fe4e481144d84", "539fd53b59e3bb12d203f45a912eeaf2", "ac1dd209cbcc5e5d1c6e28598e8cbbe8", "555d6702c950ecb729a966504af0a635", "335f5352088d7d9bf74191e006d8e24c", "f340f1b1f65b6df5b5e3f94d95b11daf", "e4a6222cdb5b34375400904f03d8e6a5", "cb70ab375662576bd1ac5aaf16b3fca4", "9188905e74c28e489b44e954ec0b9bca", "0266e33d3f546cb5436a10798e657d97", "38db3aed920cf82ab059bfccbd02be6a", "3cec07e9ba5f5bb252d13f5f431e4bbb", "621bf66ddb7c962aa0d22ac97d69b793", "077e29b11be80ab57e1a2ecabb7da330", "6c9882bbac1c7093bd25041881277658", "19f3cd308f1455b3fa09a282e0d496f4", "03c6b06952c750899bb03d998e631860", "c24cd76e1ce41366a4bbe8a49b02a028", "c52f1bd66cc19d05628bd8bf27af3ad6", "fe131d7f5a6b38b23cc967316c13dae2", "f718499c1c8cef6730f9fd03c8125cab", "d96409bf894217686ba124d7356686c9", "502e4a16930e414107ee22b6198c578f", "cfa0860e83a4c3a763a7e62d825349f7", "a4f23670e1833f3fdb077ca70bbd5d66", "b1a59b315fc9a3002ce38bbe070ec3f5", "36660e59856b4de58a219bcf4e27eba3", "8c19f571e251e61cb8dd3612f26d5ecf", "d6baf65e0b240ce177cf70da146c8dc8", "e56954b4f6347e897f954495eab16a88", "f7664060cc52bc6f3d620bcedc94a4b6", "eda80a3d5b344bc40f3bc04f65b7a357", "8f121ce07d74717e0b1f21d122e04521", "06138bc5af6023646ede0e1f7c1eac75", "39059724f73a9969845dfe4146c5660e", "7f100b7b36092fb9b06dfb4fac360931", "7a614fd06c325499f1680b9896beedeb", "4734ba6f3de83d861c3176a6273cac6d", "d947bf06a885db0d477d707121934ff8", "63923f49e5241343aa7acb6a06a751e7", "db8e1af0cb3aca1ae2d0018624204529", "20f07591c6fcb220ffe637cda29bb3f6", "07cdfd23373b17c6b337251c22b7ea57", "d395771085aab05244a4fb8fd91bf4ee", "92c8c96e4c37100777c7190b76d28233", "e3796ae838835da0b6f6ea37bcf8bcb7", "6a9aeddfc689c1d0e3b9ccc3ab651bc5", "0f49c89d1e7298bb9930789c8ed59d48", "46ba9f2a6976570b0353203ec4474217", "0e01938fc48a2cfb5f2217fbfb00722d", "16a5cdae362b8d27a1d8f8c7b78b4330", "918317b57931b6b7a7d29490fe5ec9f9", "48aedb8880cab8c45637abc7493ecddd", "839ab46820b524afda05122893c2fe8e", "f90f2aca5c640289d0a29417bcb63a37", "9c838d2e45b2ad1094d42f4ef36764f6", "1700002963a49da13542e0726b7bb758", "53c3bce66e43be4f209556518c2fcb54", "6883966fd8f918a4aa29be29d2c386fb", "49182f81e6a13cf5eaa496d51fea6406", "d296c101daa88a51f6ca8cfc1ac79b50", "9fd81843ad7f202f26c1a174c7357585", "26e359e83860db1d11b6acca57d8ea88", "ef0d3930a7b6c95bd2b32ed45989c61f", "94f6d7e04a4d452035300f18b984988c", "34ed066df378efacc9b924ec161e7639", "577bcc914f9e55d5e4e4f82f9f00e7d4", "11b9842e0a271ff252c1903e7132cd68", "37bc2f75bf1bcfe8450a1a41c200364c", "496e05e1aea0a9c4655800e8a7b9ea28", "b2eb7349035754953b57a32e2841bda5", "8e98d81f8217304975ccb23337bb5761", "a8c88a0055f636e4a163a5e3d16adab7", "eddea82ad2755b24c4e168c5fc2ebd40", "06eb61b839a0cefee4967c67ccb099dc", "9dfcd5e558dfa04aaf37f137a1d9d3e5", "950a4152c2b4aa3ad78bdd6b366cc179", "158f3069a435b314a80bdcb024f8e422", "758874998f5bd0c393da094e1967a72b", "ad13a2a07ca4b7642959dc0c4c740ab6", "3fe94a002317b5f9259f82690aeea4cd", "5b8add2a5d98b1a652ea7fd72d942dac", "432aca3a1e345e339f35a30c8f65edce", "8d3bba7425e7c98c50f52ca1b52d3735", "320722549d1751cf3f247855f937b982", "caf1a3dfb505ffed0d024130f58c5cfa", "5737c6ec2e0716f3d8a7a5c4e0de0d9a", "bc6dc48b743dc5d013b1abaebd2faed2", "f2fc990265c712c49d51a18a32b39f0c", "89f0fd5c927d466d6ec9a21b9ac34ffa", "a666587afda6e89aec274a3657558a27", "b83aac23b9528732c23cc7352950e880", "cd00692c3bfe59267d5ecfac5310286c", "6faa8040da20ef399b63a72d0e4ab575", "fe73f687e5bc5280214e0486b273a5f9", "6da37dd3139aa4d9aa55b8d237ec5d4a", "c042f4db68f23406c6cecf84a7ebb0fe", "310dcbbf4cce62f762a2aaa148d556bd", "2f2b265625d76a6704b08093c652fd79", "f9b902fc3289af4dd08de5d1de54f68f", "6855456e2fe46a9d49d3d3af4f57443d", "357a6fdf7642bf815a88822c447d9dc4", "819f46e52c25763a55cc642422644317", "04025959b191f8f9de3f924f0940515f", "40008b9a5380fcacce3976bf7c08af5b", "3dd48ab31d016ffcbf3314df2b3cb9ce", "58238e9ae2dd305d79c2ebc8c1883422", "3ad7c2ebb96fcba7cda0cf54a2e802f5", "b3967a0e938dc2a6340e258630febd5a", "d81f9c1be2e08964bf9f24b15f0e4900", "13f9896df61279c928f19721878fac41", "c5ff2543b53f4cc0ad3819a36752467b", "01386bd6d8e091c2ab4c7c7de644d37b", "0bb4aec1710521c12ee76289d9440817", "9de6d14fff9806d4bcd1ef555be766cd", "efe937780e95574250dabe07151bdc23", "371bce7dc83817b7893bcdeed13799b5", "138bb0696595b338afbab333c555292a", "8dd48d6a2e2cad213179a3992c0be53c", "82cec96096d4281b7c95cd7e74623496", "6c524f9d5d7027454a783c841250ba71", "fb7b9ffa5462084c5f4e7e85a093e6d7", "aa942ab2bfa6ebda4840e7360ce6e7ef", "c058f544c737782deacefa532d9add4c", "e7b24b112a44fdd9ee93bdf998c6ca0e", "52720e003547c70561bf5e03b95aa99f", "c3e878e27f52e2a57ace4d9a76fd9acf", "00411460f7c92d2124a67ea0f4cb5f85", "bac9162b47c56fc8a4d2a519803d51b3", "9be40cee5b0eee1462c82c6964087ff9", "5ef698cd9fe650923ea331c15af3b160", "05049e90fa4f5039a8cadc6acbb4b2cc", "cf004fdc76fa1a4f25f62e0eb5261ca3", "0c74b7f78409a4022a2c4c5a5ca3ee19", "d709f38ef758b5066ef31b18039b8ce5", "41f1f19176d383480afa65d325c06ed0", "24b16fede9a67c9251d3e7c7161c83ac", "ffd52f3c7e12435a724a8f30fddadd9c", "ad972f10e0800b49d76fed33a21f6698", "f61d6947467ccd3aa5af24db320235dd", "142949df56ea8ae0be8b5306971900a4", "d34ab169b70c9dcd35e62896010cd9ff", "8bf1211fd4b7b94528899de0a43b9fb3", "a02ffd91ece5e7efeb46db8f10a74059", "bca82e41ee7b0833588399b1fcd177c7", "00ec53c4682d36f5c4359f4ae7bd7ba1", "4f6ffe13a5d75b2d6a3923922b3922e5", "beed13602b9b0e6ecb5b568ff5058f07", "0584ce565c824b7b7f50282d9a19945b", "dc912a253d1e9ba40e2c597ed2376640", "39461a19e9eddfb385ea76b26521ea48", "8efb100a295c0c690931222ff4467bb8", "d9fc5b73a8d78fad3d6dffe419384e70", "c86a7ee3d8ef0b551ed58e354a836f2b", "a01a0380ca3c61428c26a231f0e49a09", "5a4b25aaed25c2ee1b74de72dc03c14e", "f73b76ce8949fe29bf2a537cfa420e8f", "70c639df5e30bdee440e4cdf599fec2b", "28f0b864598a1291557bed248a998d4e", "1543843a4723ed2ab08e18053ae6dc5b", "f8c1f23d6a8d8d7904fc0ea8e066b3bb", "e46de7e1bcaaced9a54f1e9d0d2f800d", "b7b16ecf8ca53723593894116071700c", "352fe25daf686bdb4edca223c921acea", "18d8042386b79e2c279fd162df0205c8", "816b112c6105b3ebd537828a39af4818", "69cb3ea317a32c4e6143e665fdb20b14", "bbf94b34eb32268ada57a3be5062fe7d", "4f4adcbf8c6f66dcfc8a3282ac2bf10a", "bbcbff5c1f1ded46c25d28119a85c6c2", "8cb22bdd0b7ba1ab13d742e22eed8da2", "f4f6dce2f3a0f9dada0c2b5b66452017", "0d0fd7c6e093f7b804fa0150b875b868", "a96b65a721e561e1e3de768ac819ffbb", "1068c6e4c8051cfd4e9ea8072e3189e2", "17d63b1625c816c22647a73e1482372b", "b9228e0962a78b84f3d5d92f4faa000b", "0deb1c54814305ca9ad266f53bc82511", "66808e327dc79d135ba18e051673d906", "42e7aaa88b48137a16a1acd04ed91125", "8fe0093bb30d6f8c31474bd0764e6ac0", "41ae36ecb9b3eee609d05b90c14222fb", "d1f255a373a3cef72e03aa9d980c7eca", "7eacb532570ff6858afd2723755ff790", "b6f0479ae87d244975439c6124592772", "e0c641195b27425bb056ac56f8953d24", "f85454e8279be180185cac7d243c5eb3", "faa9afea49ef2ff029a833cccc778fd0", "3c7781a36bcd6cf08c11a970fbe0e2a6", "25b2822c2f5a3230abfadd476e8b04c9", "6ecbdd6ec859d284dc13885a37ce8d81", "18997733ec258a9fcaf239cc55d53363", "8d7d8ee069cb0cbbf816bbb65d56947e", "75fc093c0ee742f6dddaa13fff98f104", "f74909ace68e51891440e4da0b65a70c", "66368270ffd51418ec58bd793f2d9b1b", "248e844336797ec98478f85e7626de4a", "019d385eb67632a7e958e23f24bd07d7", "a49e9411d64ff53eccfdd09ad10a15b3", "ddb30680a691d157187ee1cf9e896d03", "2421fcb1263b9530df88f7f002e78ea5", "fccb60fb512d13df5083790d64c4d5dd", "1651cf0d2f737d7adeab84d339dbabd3", "eed5af6add95a9a6f1252739b1ad8c24", "a8abb4bb284b5b27aa7cb790dc20f80b", "15d4e891d784977cacbfcbb00c48f133", "c203d8a151612acf12457e4d67635a95", "13f3cf8c531952d72e5847c4183e6910", "550a141f12de6341fba65b0ad0433500", "67f7fb873eaf29526a11a9b7ac33bfac", "1a5b1e4daae265b790965a275b53ae50", "9a96876e2f8f3dc4f3cf45f02c61c0c1", "9b70e8fe62e40c570a322f1b0b659098", "d61e4bbd6393c9111e6526ea173a7c8b", "f5f8590cd58a54e94377e6ae2eded4d9", "941e1aaaba585b952b62c14a3a175a61", "9431c87f273e507e6040fcb07dcb4509", "49ae49a23f67c759bf4fc791ba842aa2", "e44fea3bec53bcea3b7513ccef5857ac", "821fa74b50ba3f7cba1e6c53e8fa6845", "250cf8b51c773f3f8dc8b4be867a9a02", "42998cf32d552343bc8e460416382dca", "d07e70efcfab08731a97e7b91be644de", "7fe1f8abaad094e0b5cb1b01d712f708", "98b297950041a42470269d56260243a1", "0353ab4cbed5beae847a7ff6e220b5cf", "51d92be1c60d1db1d2e5e7a07da55b26", "428fca9bc1921c25c5121f9da7815cde", "f1b6f2857fb6d44dd73c7041e0aa0f19", "68ce199ec2c5517597ce0a4d89620f55", "e836d813fd184325132fca8edcdfb40e", "ab817c9349cf9c4f6877e1894a1faa00", "877a9ba7a98f75b90a9d49f53f15a858", "dc6a6489640ca02b0d42dabeb8e46bb7", "26337353b7962f533d78c762373b3318", "8e6b42f1644ecb1327dc03ab345e618b", "ef575e8837d065a1683c022d2077d342", "2050e03ca119580f74cca14cc6e97462", "25ddc0f8c9d3e22e03d3076f98d83cb2", "5ef0b4eba35ab2d6180b0bca7e46b6f9", "598b3e71ec378bd83e0a727608b5db01", "74071a673307ca7459bcf75fbd024e09", "cfee398643cbc3dc5eefc89334cacdc1", "d18f655c3fce66ca401d5f38b48c89af", "6ea2ef7311b482724a9b7b0bc0dd85c6", "9461cce28ebe3e76fb4b931c35a169b0", "f770b62bc8f42a0b66751fe636fc6eb0", "e1e32e235eee1f970470a3a6658dfdd5", "eba0dc302bcd9a273f8bbb72be3a687b", "218a0aefd1d1a4be65601cc6ddc1520e", "7d04bbbe5494ae9d2f5a76aa1c00fa2f", "a516a87cfcaef229b342c437fe2b95f7", "c3c59e5f8b3e9753913f4d435b53c308", "854d9fca60b4bd07f9bb215d59ef5561", "c410003ef13d451727aeff9082c29a5c", "559cb990c9dffd8675f6bc2186971dc2", "55a7cf9c71f1c9c495413f934dd1a158", "2f55707d4193dc27118a0f19a1985716", "1be3bc32e6564055d5ca3e5a354acbef", "35051070e572e47d2c26c241ab88307f", "b534ba68236ba543ae44b22bd110a1d6", "7380ad8a673226ae47fce7bff88e9c33", "05f971b5ec196b8c65b75d2ef8267331", "3cf166c6b73f030b4f67eeaeba301103", "cee631121c2ec9232f3a2f028ad5c89b"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO fairsched.job_records (job_id, stream, stream_index, submitted_at, place, cost, owner, priority, quorum, copies, spot_checked, queue, payload, lease_duration, max_attempts, idempotency_key, attempts, failures, expiries, rejections, failed_by, lost_by, error) VALUES (5, 'frames', 3, '2026-12-25 12:45:13.713132+00', 851517913713132, 1, 'science', NULL, 1, 1, false, 'render', '3', NULL, NULL, NULL, 1, 1, NULL, NULL, '{2}', NULL, 'out of memory');
INSERT INTO fairsched.job_records (job_id, stream, stream_index, submitted_at, place, cost, owner, priority, quorum, copies, spot_checked, queue, payload, lease_duration, max_attempts, idempotency_key, attempts, failures, expiries, rejections, failed_by, lost_by, error) VALUES (8, NULL, NULL, '2026-12-25 12:45:13.714028+00', 851517913714028, 1, 'science', NULL, 2, 2, false, 'checked', '"pending"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO fairsched.job_records (job_id, stream, stream_index, submitted_at, place, cost, owner, priority, quorum, copies, spot_checked, queue, payload, lease_duration, max_attempts, idempotency_key, attempts, failures, expiries, rejections, failed_by, lost_by, error) VALUES (7, NULL, NULL, '2026-12-25 12:45:13.714028+00', 851517913714028, 1, 'science', NULL, 2, 2, false, 'checked', '"decided"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);


--
-- Data for Name: job_results; Type: TABLE DATA; Schema: fairsched; Owner: nobody
--

INSERT INTO fairsched.job_results (job_id, finished_at, in_stream, state, result, error) VALUES (11, '2026-12-25 12:45:13.716456+00', false, 'cancelled', NULL, NULL);
INSERT INTO fairsched.job_results (job_id, finished_at, in_stream, state, result, error) VALUES (2, '2026-12-25 12:45:13.729964+00', true, 'completed', '0', NULL);
INSERT INTO fairsched.job_results (job_id, finished_at, in_stream, state, result, error) VALUES (5, '2026-12-25 12:45:13.759009+00', true, 'failed', NULL, 'out of memory');
INSERT INTO fairsched.job_results (job_id, finished_at, in_stream, state, result, error) VALUES (7, '2026-12-25 12:45:13.870998+00', false, 'completed', '42', NULL);


--
-- Data for Name: log_horizons; Type: TABLE DATA; Schema: fairsched; Owner: nobody
--

INSERT INTO fairsched.log_horizons (installation, complete_since) VALUES (-857562259, '2026-12-25 12:45:13.592913+00');


--
-- Data for Name: nodes; Type: TABLE DATA; Schema: fairsched; Owner: nobody
--

INSERT INTO fairsched.nodes (node_id, account, capacity, max_in_flight, node_key, reputation, tally_held_seconds, tally_jobs, in_flight, recent_jobs_count, recent_load, last_assigned_at, cool_until, last_cost, cool_cost, registered_at, owner, strikes, quarantines, last_expiry_at, quarantined_until, on_probation, healthy, draining, approved, disabled, disabled_reason, labels, declared_capacity, declared_slots, declared_labels, declared_account, tally_round_robin, tally_queue, tally_account, tally_assignment_id, tally_assigned_at, tally_cost) VALUES ('probe1', 'probe1', 1, 4, 1, 50.25, 0.020329, 1, 0, 1, 1, '2026-12-25 12:45:13.521296+00', '2026-12-25 12:45:14.521296+00', 1, 1, '2026-12-25 12:45:13.518851+00', 'nobody', 0, 0, NULL, NULL, false, true, false, true, false, NULL, '{}', NULL, NULL, NULL, NULL, false, 'probe1', 'probe1', 1, '2026-12-25 12:45:13.521296+00', 1);
INSERT INTO fairsched.nodes (node_id, account, capacity, max_in_flight, node_key, reputation, tally_held_seconds, tally_jobs, in_flight, recent_jobs_count, recent_load, last_assigned_at, cool_until, last_cost, cool_cost, registered_at, owner, strikes, quarantines, last_expiry_at, quarantined_until, on_probation, healthy, draining, approved, disabled, disabled_reason, labels, declared_capacity, declared_slots, declared_labels, declared_account, tally_round_robin, tally_queue, tally_account, tally_assignment_id, tally_assigned_at, tally_cost) VALUES ('worker', 'Zoë', 2, 8, 2, 48.7425, 0.000223, 1, 2, 3.999994233067719, 3.999994233067719, '2026-12-25 12:45:13.758969+00', '2026-12-25 12:45:14.758969+00', 1, 1, '2026-12-25 12:45:13.728187+00', 'gateway', 1, 0, NULL, NULL, false, true, false, true, false, NULL, '{"gpu": true}', NULL, 4, NULL, NULL, false, 'render', 'Zoë', 2, '2026-12-25 12:45:13.729741+00', 1);
INSERT INTO fairsched.nodes (node_id, account, capacity, max_in_flight, node_key, reputation, tally_held_seconds, tally_jobs, in_flight, recent_jobs_count, recent_load, last_assigned_at, cool_until, last_cost, cool_cost, registered_at, owner, strikes, quarantines, last_expiry_at, quarantined_until, on_probation, healthy, draining, approved, disabled, disabled_reason, labels, declared_capacity, declared_slots, declared_labels, declared_account, tally_round_robin, tally_queue, tally_account, tally_assignment_id, tally_assigned_at, tally_cost) VALUES ('first', 'first', 1, 4, 3, 50, 0, 0, 0, 1.9999998987099081, 1.9999998987099081, '2026-12-25 12:45:13.75996+00', '2026-12-25 12:45:14.75996+00', 1, 1, '2026-12-25 12:45:13.72903+00', 'gateway', 0, 0, NULL, NULL, false, true, false, true, false, NULL, '{}', NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO fairsched.nodes (node_id, account, capacity, max_in_flight, node_key, reputation, tally_held_seconds, tally_jobs, in_flight, recent_jobs_count, recent_load, last_assigned_at, cool_until, last_cost, cool_cost, registered_at, owner, strikes, quarantines, last_expiry_at, quarantined_until, on_probation, healthy, draining, approved, disabled, disabled_reason, labels, declared_capacity, declared_slots, declared_labels, declared_account, tally_round_robin, tally_queue, tally_account, tally_assignment_id, tally_assigned_at, tally_cost) VALUES ('second', 'second', 1, 4, 4, 50.25, 0, 0, 0, 1, 1, '2026-12-25 12:45:13.870729+00', '2026-12-25 12:45:14.870729+00', 1, 1, '2026-12-25 12:45:13.729142+00', 'gateway', 0, 0, NULL, NULL, false, true, false, true, false, NULL, '{}', NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL);


--
-- Data for Name: open_leases; Type: TABLE DATA; Schema: fairsched; Owner: nobody
--

INSERT INTO fairsched.open_leases (job_id, assignment_id, deadline, node_key, attempt, assigned_at, renewed_at, lease_duration, lease_id, cost, weight, reputation, recent_jobs_count, standing, waited, place_in_line, in_cooldown, in_quorum, strategy, reason, queue, node_id, account, stream) VALUES (3, 3, '2026-12-25 13:45:13.758607+00', 2, 1, '2026-12-25 12:45:13.758607+00', '2026-12-25 12:45:13.758607+00', '01:00:00', '00000000-0000-8003-ade3-15f4169a1b3b', 1, 2.0025, 50.25, 0.9999944421201693, 1.4981190176864136, '00:00:00.045475', 1, true, false, 'balanced', 'first_in_line', 'render', 'worker', 'Zoë', 'frames');
INSERT INTO fairsched.open_leases (job_id, assignment_id, deadline, node_key, attempt, assigned_at, renewed_at, lease_duration, lease_id, cost, weight, reputation, recent_jobs_count, standing, waited, place_in_line, in_cooldown, in_quorum, strategy, reason, queue, node_id, account, stream) VALUES (4, 4, '2026-12-25 13:45:13.758607+00', 2, 1, '2026-12-25 12:45:13.758607+00', '2026-12-25 12:45:13.758607+00', '01:00:00', '00000000-0000-8004-b863-4b48d2c4232f', 1, 2.0025, 50.25, 1.9999944421201694, 1.9974975621722169, '00:00:00.045475', 1, true, false, 'balanced', 'first_in_line', 'render', 'worker', 'Zoë', 'frames');


--
-- Data for Name: queues; Type: TABLE DATA; Schema: fairsched; Owner: nobody
--

INSERT INTO fairsched.queues (queue, queue_key, paused, lease_duration, max_attempts, quorum, spot_check, requires) VALUES ('probe1', 1, false, '01:00:00', NULL, NULL, NULL, NULL);
INSERT INTO fairsched.queues (queue, queue_key, paused, lease_duration, max_attempts, quorum, spot_check, requires) VALUES ('render', 2, false, NULL, 1, NULL, NULL, NULL);
INSERT INTO fairsched.queues (queue, queue_key, paused, lease_duration, max_attempts, quorum, spot_check, requires) VALUES ('checked', 3, false, NULL, NULL, 2, NULL, NULL);


--
-- Data for Name: ready_jobs; Type: TABLE DATA; Schema: fairsched; Owner: nobody
--

INSERT INTO fairsched.ready_jobs (queue_key, copy, place, job_id, ready_at, record) VALUES (2, 0, 851517913713132, 6, '2026-12-25 12:45:13.713132+00', '(0,6)');
INSERT INTO fairsched.ready_jobs (queue_key, copy, place, job_id, ready_at, record) VALUES (3, 1, 851517913714028, 8, '2026-12-25 12:45:13.714028+00', '(0,8)');
INSERT INTO fairsched.ready_jobs (queue_key, copy, place, job_id, ready_at, record) VALUES (0, 0, 851517913714333, 9, '2026-12-25 12:45:13.714333+00', '(0,9)');
INSERT INTO fairsched.ready_jobs (queue_key, copy, place, job_id, ready_at, record) VALUES (0, 0, 851517973722207, 12, '2026-12-25 12:45:13.722207+00', '(0,13)');


--
-- Data for Name: scheduled_jobs; Type: TABLE DATA; Schema: fairsched; Owner: nobody
--

INSERT INTO fairsched.scheduled_jobs (queue_key, copy, place, job_id, ready_at, record) VALUES (0, 0, 4007191513714866, 10, '2126-12-25 12:45:13.714866+00', '(0,10)');


--
-- Data for Name: streams; Type: TABLE DATA; Schema: fairsched; Owner: nobody
--

INSERT INTO fairsched.streams (stream, owner, first_index, next_index, closed) VALUES ('frames', 'science', 0, 5, false);


--
-- Data for Name: usage_deltas; Type: TABLE DATA; Schema: fairsched; Owner: nobody
--

INSERT INTO fairsched.usage_deltas (assignment_id, assigned_at, cost, held_seconds, weight, jobs, completed, failed, expired, round_robin, outcome, queue, node_id, account) VALUES (5, '2026-12-25 12:45:13.758969+00', 1, 4e-05, 2.0025, 1, 0, 1, 0, false, 'failed', 'render', 'worker', 'Zoë');
INSERT INTO fairsched.usage_deltas (assignment_id, assigned_at, cost, held_seconds, weight, jobs, completed, failed, expired, round_robin, outcome, queue, node_id, account) VALUES (6, '2026-12-25 12:45:13.759434+00', 1, 5.1e-05, 1, 1, 0, 0, 0, false, 'pending', 'checked', 'first', 'first');
INSERT INTO fairsched.usage_deltas (assignment_id, assigned_at, cost, held_seconds, weight, jobs, completed, failed, expired, round_robin, outcome, queue, node_id, account) VALUES (7, '2026-12-25 12:45:13.75996+00', 1, 4.7e-05, 1, 1, 0, 0, 0, false, 'pending', 'checked', 'first', 'first');
INSERT INTO fairsched.usage_deltas (assignment_id, assigned_at, cost, held_seconds, weight, jobs, completed, failed, expired, round_robin, outcome, queue, node_id, account) VALUES (6, '2026-12-25 12:45:13.759434+00', 1, 0, 1, 0, 1, 0, 0, false, 'completed', 'checked', 'first', 'first');
INSERT INTO fairsched.usage_deltas (assignment_id, assigned_at, cost, held_seconds, weight, jobs, completed, failed, expired, round_robin, outcome, queue, node_id, account) VALUES (8, '2026-12-25 12:45:13.870729+00', 1, 0, 1, 0, 1, 0, 0, false, 'completed', 'checked', 'second', 'second');
INSERT INTO fairsched.usage_deltas (assignment_id, assigned_at, cost, held_seconds, weight, jobs, completed, failed, expired, round_robin, outcome, queue, node_id, account) VALUES (8, '2026-12-25 12:45:13.870729+00', 1, 0.000269, 1, 1, 0, 0, 0, false, 'pending', 'checked', 'second', 'second');


--
-- Data for Name: usage_totals; Type: TABLE DATA; Schema: fairsched; Owner: nobody
--

INSERT INTO fairsched.usage_totals (period_start, jobs, completed, failed, expired, round_robin, held_seconds, weight, present_seconds, weight_seconds, wanting_seconds, missed_jobs, contested_jobs, first_at, last_at, wanting_from, wanting_until, installation, daily, queue, node_id, account, cost, leased_cost) VALUES ('2026-12-25 12:00:00+00', 0, 0, 0, 0, 0, 0, 1, 0.020550966262817383, 0.020550966262817383, 0, 0, 0, '2026-12-25 12:45:13.521074+00', '2026-12-25 12:45:13.541625+00', NULL, NULL, -857562259, false, 'probe1', 'probe1', 'probe1', 0, 0);
INSERT INTO fairsched.usage_totals (period_start, jobs, completed, failed, expired, round_robin, held_seconds, weight, present_seconds, weight_seconds, wanting_seconds, missed_jobs, contested_jobs, first_at, last_at, wanting_from, wanting_until, installation, daily, queue, node_id, account, cost, leased_cost) VALUES ('2026-12-25 12:00:00+00', 0, 0, 0, 0, 0, 0, 2, 0.00030601024627685547, 0.0006120204925537109, 0, 0, 0, '2026-12-25 12:45:13.729658+00', '2026-12-25 12:45:13.729964+00', NULL, NULL, -857562259, false, 'render', 'worker', 'Zoë', 0, 0);


--
-- Name: assignment_ids; Type: SEQUENCE SET; Schema: fairsched; Owner: nobody
--

SELECT pg_catalog.setval('fairsched.assignment_ids', 8, true);


--
-- Name: event_ids; Type: SEQUENCE SET; Schema: fairsched; Owner: nobody
--

SELECT pg_catalog.setval('fairsched.event_ids', 4, true);


--
-- Name: job_ids; Type: SEQUENCE SET; Schema: fairsched; Owner: nobody
--

SELECT pg_catalog.setval('fairsched.job_ids', 12, true);


--
-- Name: node_keys; Type: SEQUENCE SET; Schema: fairsched; Owner: nobody
--

SELECT pg_catalog.setval('fairsched.node_keys', 4, true);


--
-- Name: queue_keys; Type: SEQUENCE SET; Schema: fairsched; Owner: nobody
--

SELECT pg_catalog.setval('fairsched.queue_keys', 3, true);


--
-- PostgreSQL database dump complete
--

\unrestrict d2N0f07mUm1wWXnXq3LCYSy7vAJXaRgLRHiJXeKMZvqMHbG6Kc5Lm9oskom7FEX

