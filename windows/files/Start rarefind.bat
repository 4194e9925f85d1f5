@echo off
title rarefind
if not exist "%~dp0python\python.exe" goto packed
echo rarefind is starting, and will open in your browser. The first time can take a minute.
echo Keep this window open while you work. Close it to stop rarefind.
set "HF_ASSETS_CACHE=%~dp0networks"
set "RAREFIND_PYTHON=%~dp0python\python.exe"
rem Projects are kept outside this folder, so that a new version can replace it.
cd /d "%USERPROFILE%"
"%RAREFIND_PYTHON%" -m rarefind.pipeline.cli app %*
if errorlevel 1 pause
exit /b

:packed
echo Unpack the zip first: right-click it and choose "Extract All". Then start rarefind from the new folder.
pause
exit /b 1
