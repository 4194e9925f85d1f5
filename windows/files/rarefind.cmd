@echo off
rem The rarefind command, for a terminal.
setlocal
set "HF_ASSETS_CACHE=%~dp0networks"
"%~dp0python\python.exe" -m rarefind.pipeline.cli %*
exit /b %errorlevel%
