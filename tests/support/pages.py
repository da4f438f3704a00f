def run_page(path):
    """For AppTest, which runs a function's source alone."""
    import runpy

    from apportion.dashboard.shell import visit, workspace

    token = visit.running.set(visit.Visit(workspace.project()))
    try:
        runpy.run_path(path)
    finally:
        visit.running.reset(token)
