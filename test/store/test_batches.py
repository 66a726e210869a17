"""A submission is stored a part at a time, and every part alike."""


def test_every_job_of_a_large_submission_is_in_its_project(db):
    db.execute("SELECT fairsched.create_project('weather')")
    db.execute("SELECT fairsched.submit_jobs(array_fill('0'::jsonb, '{100}'), quorum => 100, "
               "project => 'weather')")
    jobs = db.execute("SELECT project, count(*) FROM fairsched.job_records GROUP BY project").fetchall()
    assert jobs == [("weather", 100)]
